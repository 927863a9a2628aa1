package dev.sluice.resilience;

import dev.sluice.core.Answer;
import dev.sluice.core.Loop;
import dev.sluice.core.Message;
import dev.sluice.pipeline.Attempt;
import dev.sluice.pipeline.AttemptPlan;
import dev.sluice.pipeline.AttemptResult;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.Stage;
import dev.sluice.policy.model.IdempotencySettings;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import io.micrometer.core.instrument.Counter;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import java.time.Duration;

/** The last stage. It makes a call's attempts: the first, and more where that is safe. */
public final class RetryStage implements Stage {
    private final Loop timers;
    private final Route route;
    private final long marginMillis;
    private final AttemptPlan.Source plans;
    private final Counter retries;

    public RetryStage(Loop timers, Upstream upstream, Route route, AttemptPlan.Source plans, Counter retries) {
        this.timers = timers;
        this.route = route;
        this.marginMillis = upstream.quota().margin().toMillis();
        this.plans = plans;
        this.retries = retries;
    }

    @Override
    public Uni<Answer> call(Call call) {
        return Uni.createFrom().emitter(caller -> {
            long began = timers.millis();
            Attempt.run(timers, plans, call, first -> {
                if (first instanceof AttemptResult.Answered answered && !answered.isGatewayError()) {
                    caller.complete(answered.answer());
                } else {
                    long safeUntil = safeUntil(route, call.message(), began - marginMillis);
                    var terms = new RetryLoop.Terms(route.retries(), safeUntil, call.waitUntil() - began);
                    new RetryLoop(timers, plans, call, terms, retries, caller).after(first);
                }
            });
        });
    }

    /** Until when a request may be written again, if it was first written at {@code since} or later. */
    public static long safeUntil(Route route, Message message, long since) {
        IdempotencySettings idempotency = route.idempotency();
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
