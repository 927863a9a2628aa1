package dev.sluice.upstream;

import dev.sluice.call.Answer;
import dev.sluice.call.Call;
import dev.sluice.call.Clock;
import dev.sluice.call.Permit;
import dev.sluice.call.Refusal;
import dev.sluice.call.Stage;
import dev.sluice.policy.Route;
import io.micrometer.core.instrument.Counter;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.impl.ContextInternal;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** The attempts of one call whose first has failed. */
final class Attempts {
    private static final long FIRST_BACKOFF_MILLIS = 100;
    private static final long LONGEST_BACKOFF_MILLIS = 2000;

    private final Call call;
    private final Route route;
    private final Stage next;
    private final long safeUntil;
    private final Counter counter;
    private final long maxWaitMillis;
    private int retries;
    private boolean forgaveStale;
    private boolean maybeSent;
    // What the partner last did. If a retry is then held back, that is more of an answer than the reason why.
    private @Nullable Uni<Answer> latest;

    Attempts(Call call, Route route, Stage next, long began, long safeUntil, Counter counter) {
        this.call = call;
        this.route = route;
        this.next = next;
        this.safeUntil = safeUntil;
        this.counter = counter;
        this.maxWaitMillis = call.waitUntil() - began;
    }

    /** Goes on from an attempt that ended with either an answer or a failure. */
    Uni<Answer> after(@Nullable Answer answer, @Nullable Throwable failure) {
        if (failure == null) {
            return answered(Objects.requireNonNull(answer));
        }
        if (failure instanceof Refusal refusal && Failures.isPartners(refusal)) {
            return failed(refusal);
        }
        if (latest != null) {
            return latest;
        }
        return Uni.createFrom().failure(failure instanceof Permit.Lapsed ? Failures.lapsed() : failure);
    }

    private Uni<Answer> answered(Answer answer) {
        maybeSent = true;
        Uni<Answer> passed = Uni.createFrom().item(answer);
        boolean wanted =
                Failures.isFailure(answer.status()) && !answer.headers().contains("Retry-After");
        if (!wanted || retries >= route.retries() || !safe()) {
            return passed;
        }
        // The answer is kept for the case that no further attempt is made, so only a short one is retried.
        return Uni.createFrom()
                .<Buffer>emitter(
                        read -> answer.body().readAhead(LiveBody.WINDOW).onComplete(read::complete, read::fail))
                .onItemOrFailure()
                .transformToUni((ignored, cut) -> answer.body().whole() == null ? passed : retry(passed, backoff()));
    }

    private Uni<Answer> failed(Refusal refusal) {
        maybeSent |= refusal.maybeSent();
        Uni<Answer> passed = Uni.createFrom().failure(maybeSent ? refusal.unknown() : refusal);
        if (!safe()) {
            return passed;
        }
        if (Failures.isStale(refusal) && !forgaveStale) {
            forgaveStale = true;
            return retry(passed, 0);
        }
        return retries < route.retries() ? retry(passed, backoff()) : passed;
    }

    private boolean safe() {
        return !call.presence().gone() && (!maybeSent || Clock.SYSTEM.millis() < safeUntil);
    }

    private long backoff() {
        long most = Math.min(LONGEST_BACKOFF_MILLIS, FIRST_BACKOFF_MILLIS << Math.min(retries, 8));
        return ThreadLocalRandom.current().nextLong(most / 4, most);
    }

    private Uni<Answer> retry(Uni<Answer> otherwise, long delayMillis) {
        latest = otherwise;
        retries++;
        return Uni.createFrom()
                .<Void>emitter(waited -> ((ContextInternal) call.context())
                        .setTimer(Math.max(1, delayMillis), ignored -> waited.complete(null)))
                .chain(() -> safe() ? attempt() : otherwise);
    }

    private Uni<Answer> attempt() {
        counter.increment();
        // Time at the partner is not queueing, so the call may still wait for what is left of its max-wait.
        long waitUntil =
                Clock.SYSTEM.millis() + Math.max(0, maxWaitMillis - call.trace().waitedMillis());
        Call again = new Call(
                call.id(),
                call.message(),
                call.context(),
                call.priority(),
                waitUntil,
                call.presence(),
                call.permit(),
                call.miss(),
                call.trace());
        return next.call(again.needing(this::safe)).onItemOrFailure().transformToUni(this::after);
    }
}
