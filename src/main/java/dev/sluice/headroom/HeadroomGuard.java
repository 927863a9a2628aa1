package dev.sluice.headroom;

import dev.sluice.core.Clock;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.pipeline.AttemptResult;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.Guard;
import dev.sluice.pipeline.Permit;
import io.vertx.core.Future;
import io.vertx.core.Promise;

/** Makes each attempt of one route's cache misses wait for room at the origin's database. Other calls pass by. */
final class HeadroomGuard implements Guard {
    private final Clock clock;
    private final MissLimiter limiter;
    private final ServiceTime serviceTime = new ServiceTime();

    HeadroomGuard(Clock clock, MissLimiter limiter) {
        this.clock = clock;
        this.limiter = limiter;
    }

    @Override
    public Future<Permit> acquire(Call call) {
        if (!call.miss()) {
            return Permit.NOT_NEEDED;
        }
        MissLimiter.Reservation atOnce = limiter.tryReserve();
        if (atOnce != null) {
            return Future.succeededFuture(new MissPermit(atOnce, serviceTime));
        }
        long since = clock.millis();
        Promise<Permit> permit = Promise.promise();
        boolean queued = limiter.await(
                call.priority(),
                call.waitUntil(),
                reservation -> call.context().runOnContext(ignored -> {
                    call.trace().waited(clock.millis() - since);
                    if (reservation == null) {
                        permit.fail(noHeadroom());
                    } else {
                        permit.complete(new MissPermit(reservation, serviceTime));
                    }
                }));
        return queued ? permit.future() : Future.failedFuture(noHeadroom());
    }

    @Override
    public boolean accepts(Guard earlier) {
        return earlier instanceof HeadroomGuard other && other.limiter == limiter;
    }

    private static Refusal noHeadroom() {
        return new Refusal(
                Problem.NO_HEADROOM,
                "The cache has no copy to serve, and the origin's database has no room for another miss.",
                1000);
    }

    private record MissPermit(MissLimiter.Reservation reservation, ServiceTime serviceTime) implements Permit {
        @Override
        public boolean confirm() {
            return reservation.spend();
        }

        /**
         * The origin works through its backlog even for callers that have left, so the miss counts until its answer.
         */
        @Override
        public boolean outlastsCaller() {
            return true;
        }

        /** A miss ends with its answer's head: by then the database is done, however slowly the caller reads. */
        @Override
        public Future<Void> onResult(AttemptResult result) {
            if (result instanceof AttemptResult.Answered) {
                reservation.answered(serviceTime);
            } else {
                reservation.failed();
            }
            return DONE;
        }
    }
}
