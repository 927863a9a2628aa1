package dev.sluice.cache;

import dev.sluice.call.Call;
import dev.sluice.call.Presence;
import dev.sluice.call.Priority;
import dev.sluice.call.Problem;
import dev.sluice.call.Refusal;
import dev.sluice.call.Trace;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One search for an entry that L1 cannot give, shared by the calls that want it meanwhile: Redis, then the turn to
 * load, then the origin. It runs on its leader's context, and to its end even if the leader's caller leaves.
 *
 * <p>Nobody waits on a slow loader for longer than the route's patience. After that, a flight stops waiting for another
 * replica's turn; and one that others have joined asks the origin again, and takes whichever answer comes first.
 */
final class Flight {
    private static final long FIRST_POLL_MILLIS = 10;
    private static final long LAST_POLL_MILLIS = 100;
    private static final int MAX_UNUSABLE_FINDS = 3;
    private static final int MAX_HEDGES = 2;

    /** How a flight treats the others that want the same entry. */
    enum Mode {
        /** Waits for another replica's load. */
        LIVE,
        /** Replaces a copy that still serves, and leaves that to another replica that has begun. */
        REFRESH,
        /** Takes no lease and waits for none, since that load's answer would be of no use. */
        HASTY,
        /** As {@code HASTY}, and expects an answer that cannot be stored. */
        VERBATIM
    }

    final Call leader;
    /** How many purges this replica had heard of when it began. */
    final long purges;

    private final Reads reads;
    private final Shelf shelf;
    private final Key key;
    private final Directives demands;
    private final Mode mode;
    private final long startedAt;
    private final Promise<Outcome> outcome = Promise.promise();
    private volatile @Nullable Copy held;
    private volatile boolean joined;
    private long pollMillis = FIRST_POLL_MILLIS;
    private long polledMillis;
    private int unusableFinds;
    private Runnable endTurn = Store.Found.NO_LEASE;
    private Runnable stopHedging = () -> {};

    Flight(Reads reads, Call leader, Key key, @Nullable Copy held, Directives demands, Mode mode) {
        this.reads = reads;
        this.shelf = reads.shelf;
        this.leader = leader;
        this.key = key;
        this.held = held;
        this.demands = demands;
        this.mode = mode;
        this.startedAt = shelf.clock().millis();
        this.purges = shelf.memory().purges();
    }

    /** Completes on the leader's context. */
    Future<Outcome> outcome() {
        return outcome.future();
    }

    Future<Outcome> join() {
        joined = true;
        return outcome();
    }

    /** The best copy that was found, which may stand in for an error. */
    @Nullable
    Copy held() {
        return held;
    }

    /** How long its load may queue. */
    long patience() {
        return leader.waitUntil() - startedAt;
    }

    void search() {
        boolean lead = mode == Mode.LIVE || mode == Mode.REFRESH;
        shelf.store()
                .find(key, held, lead, leader.context())
                .andThen(found -> {
                    if (found.succeeded()) {
                        found(found.result());
                    }
                })
                .onFailure(cause -> finish(new Outcome.Failed(cause)));
    }

    private void found(Store.Found found) {
        if (found.item() instanceof Item.Variants variants) {
            finish(new Outcome.Again(variants.names()));
            return;
        }
        Copy copy = found.item() instanceof Copy some ? some : null;
        boolean newer = copy != null && !copy.equals(held);
        held = copy;
        endTurn = Objects.requireNonNullElse(found.turn(), Store.Found.NO_LEASE);
        long now = shelf.clock().millis();
        if (copy != null && newer && serves(copy, now)) {
            finish(new Outcome.Kept(copy, found.standing() == Store.Standing.FETCHED ? Result.L2 : Result.L1));
        } else if (demands.onlyIfCached()) {
            finish(new Outcome.Failed(new Refusal(
                    Problem.NOT_CACHED, "The cache has no usable answer. Call without only-if-cached to load one.")));
        } else if (newer && mode != Mode.HASTY && unusableFinds++ < MAX_UNUSABLE_FINDS) {
            search();
        } else if (found.turn() == null && mode == Mode.REFRESH) {
            finish(new Outcome.Again(List.of()));
        } else if (found.turn() == null && now - startedAt < reads.patience) {
            polledMillis += pollMillis;
            leader.trace().waited(pollMillis);
            after(pollMillis, this::search);
            pollMillis = Math.min(LAST_POLL_MILLIS, pollMillis * 2);
        } else {
            load(found.ticket(), now);
        }
    }

    private boolean serves(Copy copy, long now) {
        return mode == Mode.REFRESH
                ? shelf.rules().staleness(copy, now) < 0
                : shelf.rules().usable(copy, demands, now);
    }

    private void load(Ticket ticket, long now) {
        // Asking Redis is not queueing.
        long waitUntil = leader.waitUntil() + Math.max(0, now - startedAt - polledMillis);
        new Load(shelf, reads.origin, miss(leader.priority(), waitUntil, leader.trace()), key, held, ticket)
                .run(mode == Mode.VERBATIM)
                .onSuccess(this::finish);
        hedgeLater(ticket, MAX_HEDGES);
    }

    private void hedgeLater(Ticket ticket, int left) {
        if (left == 0 || outcome().isComplete()) {
            return;
        }
        stopHedging = after(reads.patience, () -> {
            if (joined && !outcome().isComplete()) {
                long now = shelf.clock().millis();
                Call second =
                        miss(reads.route.priority(), now + reads.route.maxWait().toMillis(), new Trace());
                reads.background
                        .report(second, new Load(shelf, reads.origin, second, key, held, ticket).run(false))
                        .onSuccess(this::hedgeCame);
            }
            hedgeLater(ticket, joined ? left - 1 : left);
        });
    }

    private void hedgeCame(Outcome result) {
        if (result instanceof Outcome.Loaded loaded && loaded.stored()) {
            finish(result);
        } else if (result instanceof Outcome.Passed passed) {
            passed.answer().body().discard();
        }
    }

    private Call miss(Priority priority, long waitUntil, Trace trace) {
        return new Call(
                leader.id(),
                leader.message(),
                leader.context(),
                priority,
                waitUntil,
                new Presence(),
                leader.permit(),
                true,
                trace);
    }

    private void finish(Outcome result) {
        if (!outcome().isComplete()) {
            stopHedging.run();
            endTurn.run();
            reads.flights.remove(key, this);
            outcome.complete(result);
        } else if (result instanceof Outcome.Passed passed) {
            passed.answer().body().discard();
        }
    }

    private Runnable after(long millis, Runnable task) {
        return reads.loop.schedule(millis, () -> leader.context().runOnContext(ignored -> task.run()));
    }
}
