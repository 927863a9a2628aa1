package dev.sluice.runtime;

import dev.sluice.core.Answer;
import dev.sluice.core.Clock;
import dev.sluice.core.Message;
import dev.sluice.core.Refusal;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.Stage;
import dev.sluice.policy.model.IdempotencySettings;
import dev.sluice.policy.model.Limit;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.select.Placeholder;
import dev.sluice.policy.select.RequestDigest;
import dev.sluice.policy.select.Selector;
import dev.sluice.policy.select.Selectors;
import io.smallrye.mutiny.Uni;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Parses a large body on a worker thread, for every rule that will read it. The rules then find their values in the
 * message's {@link BodyReadings}, and the event loop goes on serving other calls meanwhile.
 *
 * <p>A parse cannot stop at the value that it looks for, since the member may be repeated with another. The buffer
 * budget bounds the bodies that wait here.
 */
final class LargeBodyStage implements Stage {
    /** Up to this size, parsing takes no longer than handing the body to another thread and back. */
    static final int LARGE_BYTES = 32 * 1024;

    private final Clock clock;
    private final Executor workers;
    private final List<Selector> selectors;
    private final @Nullable IdempotencySettings idempotency;
    private final Stage next;

    private LargeBodyStage(
            Clock clock,
            Executor workers,
            List<Selector> selectors,
            @Nullable IdempotencySettings idempotency,
            Stage next) {
        this.clock = clock;
        this.workers = workers;
        this.selectors = selectors;
        this.idempotency = idempotency;
        this.next = next;
    }

    /** {@code next} itself, if no rule of the route reads bodies. {@code shared} are the upstreams that share its limits. */
    static Stage before(Stage next, Collection<Upstream> shared, Route route, Clock clock, Executor workers) {
        List<Selector> selectors = Stream.concat(
                        shared.stream().flatMap(LargeBodyStage::selectorsOf), selectorsOf(route))
                .filter(Selectors::readsBody)
                .distinct()
                .toList();
        return selectors.isEmpty() && route.idempotency() == null
                ? next
                : new LargeBodyStage(clock, workers, selectors, route.idempotency(), next);
    }

    @Override
    public Uni<Answer> call(Call call) {
        if (call.message().body().length() <= LARGE_BYTES) {
            return next.call(call);
        }
        Message message = call.message().rememberingReadings();
        long began = clock.millis();
        return Uni.createFrom()
                .<Boolean>emitter(parsed -> workers.execute(() -> {
                    try {
                        parse(message);
                    } finally {
                        call.context().runOnContext(ignored -> parsed.complete(true));
                    }
                }))
                .chain(() -> {
                    // Parsing is not queueing for a slot, so it takes nothing from the call's max-wait.
                    return next.call(
                            call.withMessage(message).withWaitUntil(call.waitUntil() + clock.millis() - began));
                });
    }

    private void parse(Message message) {
        for (Selector selector : selectors) {
            try {
                selector.pick(message);
            } catch (Refusal remembered) {
                // The rule that needs this value gets the same refusal, and decides what follows.
            }
        }
        if (idempotency != null) {
            var unused = RequestDigest.of(message, idempotency.compare());
        }
    }

    private static Stream<Selector> selectorsOf(Upstream upstream) {
        return Stream.of(
                        selectorsOf(upstream.quota().limits()),
                        Stream.ofNullable(upstream.quota().fairPer()),
                        upstream.pauseOn().stream().flatMap(rule -> Stream.ofNullable(rule.per())))
                .flatMap(Function.identity());
    }

    private static Stream<Selector> selectorsOf(Route route) {
        IdempotencySettings rules = route.idempotency();
        if (rules == null) {
            return selectorsOf(route.limits());
        }
        Stream<Placeholder> placeholders = Stream.concat(
                rules.partnerKey().placeholders().stream(),
                Stream.ofNullable(rules.reconcile()).flatMap(reconcile -> reconcile.request().placeholders().stream()));
        return Stream.of(
                        selectorsOf(route.limits()),
                        Stream.of(rules.key()),
                        Stream.ofNullable(rules.per()),
                        placeholders.flatMap(placeholder -> Stream.ofNullable(placeholder.selector())))
                .flatMap(Function.identity());
    }

    private static Stream<Selector> selectorsOf(List<Limit> limits) {
        return limits.stream()
                .flatMap(limit -> Stream.concat(
                        Stream.ofNullable(limit.per()),
                        Stream.ofNullable(
                                limit.cost() == null ? null : limit.cost().selector())));
    }
}
