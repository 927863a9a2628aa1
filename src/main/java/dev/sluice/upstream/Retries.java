package dev.sluice.upstream;

import dev.sluice.call.Clock;
import dev.sluice.call.Message;
import dev.sluice.call.Stage;
import dev.sluice.policy.Idempotency;
import dev.sluice.policy.Layer;
import dev.sluice.policy.Policy;
import dev.sluice.policy.Route;
import dev.sluice.policy.Upstream;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import jakarta.inject.Inject;
import jakarta.inject.Named;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/** Sends a failed call again where that is safe. Even under {@code retries: 0} it covers a stale connection. */
@Singleton
@Named("retry")
final class Retries implements Layer {
    private final MeterRegistry registry;
    private final Map<String, Counter> counters = new HashMap<>();

    @Inject
    Retries(MeterRegistry registry) {
        this.registry = registry;
    }

    @Override
    public void load(Policy policy) {
        counters.forEach((upstream, counter) -> {
            if (!policy.upstreams().containsKey(upstream)) {
                registry.remove(counter);
            }
        });
        counters.keySet().retainAll(policy.upstreams().keySet());
    }

    @Override
    public Stage wrap(Upstream upstream, Route route, Stage next) {
        Counter retries = counters.computeIfAbsent(
                upstream.name(),
                name -> Counter.builder("sluice.retries")
                        .description("Attempts after a call's first")
                        .tag("upstream", name)
                        .register(registry));
        long marginMillis = upstream.quota().margin().toMillis();
        return call -> {
            long began = Clock.SYSTEM.millis();
            return next.call(call)
                    .onItemOrFailure()
                    .transformToUni((answer, failure) -> failure == null && !Failures.isFailure(answer.status())
                            ? Uni.createFrom().item(answer)
                            : new Attempts(
                                            call,
                                            route,
                                            next,
                                            began,
                                            safeUntil(route, call.message(), began - marginMillis),
                                            retries)
                                    .after(answer, failure));
        };
    }

    /** Until when a message may be written again, if it was first written at {@code since} or later. */
    static long safeUntil(Route route, Message message, long since) {
        Idempotency idempotency = route.idempotency();
        if (idempotency != null) {
            Duration dedupes = idempotency.partnerDedupes();
            return dedupes != null && idempotency.key().pick(message) != null
                    ? since + dedupes.toMillis()
                    : Long.MIN_VALUE;
        }
        HttpMethod method = message.method();
        boolean reads =
                method.equals(HttpMethod.GET) || method.equals(HttpMethod.HEAD) || method.equals(HttpMethod.OPTIONS);
        return reads && route.oneAtATime() == null ? Long.MAX_VALUE : Long.MIN_VALUE;
    }
}
