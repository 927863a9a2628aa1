package dev.sluice.idempotency.deferred;

import dev.sluice.core.Priority;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.idempotency.claim.DeferredClaims;
import dev.sluice.idempotency.claim.KeyedRequest;
import dev.sluice.idempotency.due.DueWorker;
import dev.sluice.idempotency.record.Deferral;
import dev.sluice.idempotency.record.DuePlace;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.policy.model.DeferredSettings;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Gives each new deferred call its id and its place in line, while its route has room. On the coordinator. */
final class DeferredIntake {
    /** Closer to {@code max} than this, the backlog is counted anew for each call. */
    private static final long RECOUNT_WITHIN = 20_000;

    private final RecordStore store;
    private final DueWorker worker;
    private final DeferredClaims claims;
    private final Supplier<String> tokens;
    private final Consumer<String> onAccepted;

    /** For each route, the calls that this replica has begun to store, and those for which that has ended. */
    private final Map<String, Tally> tallies = new HashMap<>();

    private long lastOrder;

    private static final class Tally {
        private long begun;
        private long ended;
    }

    /** {@code onAccepted} gets the route's name. */
    DeferredIntake(
            RecordStore store,
            DueWorker worker,
            DeferredClaims claims,
            Supplier<String> tokens,
            Consumer<String> onAccepted) {
        this.store = store;
        this.worker = worker;
        this.claims = claims;
        this.tokens = tokens;
        this.onAccepted = onAccepted;
    }

    /** Gives what {@link DeferredClaims#accept} does. {@code unfit} refuses a call that cannot be stored. */
    Future<Optional<AcceptedCall>> accept(
            String route,
            DeferredSettings settings,
            KeyedRequest request,
            Priority priority,
            Buffer stored,
            @Nullable Refusal unfit) {
        Tally tally = tallies.computeIfAbsent(route, name -> new Tally());
        lastOrder = Math.max(lastOrder + 1, store.now() * DuePlace.MICROS_PER_MILLI);
        String key = settings.callback() == null ? null : new JsonObject(request.call()).getString("key");
        var deferral = new Deferral(
                tokens.get(),
                route,
                request.forPartner().caller(),
                key,
                priority,
                lastOrder,
                store.now() + settings.within().toMillis());
        return (unfit == null ? hasRoom(route, settings.max(), tally, true) : Future.succeededFuture(false))
                .compose(room -> {
                    Refusal refusal = room || unfit != null
                            ? unfit
                            : new Refusal(
                                    Problem.OVERLOADED,
                                    "As many deferred calls wait on this route as deferred.max allows.",
                                    5000);
                    return claims.accept(new DeferredClaims.Offer(request, deferral, stored, refusal))
                            .andThen(done -> tally.ended += room ? 1 : 0);
                })
                .map(standing -> standing.map(record -> {
                    Deferral first = Objects.requireNonNull(record.deferral());
                    boolean isNew = first.token().equals(deferral.token());
                    if (isNew) {
                        onAccepted.accept(route);
                    }
                    return new AcceptedCall(DeferredCallId.of(record, first), record, isNew);
                }));
    }

    /** Takes a place if there is one. Calls that were being stored during the count may or may not be part of it. */
    private Future<Boolean> hasRoom(String route, int max, Tally tally, boolean mayRecount) {
        long endedBefore = tally.ended;
        Future<Void> counted = DeferredBacklog.waiting(worker.backlog(), route) + RECOUNT_WITHIN < max
                ? Future.succeededFuture()
                : worker.poll().otherwiseEmpty();
        return counted.compose(ignored -> {
            long waiting = DeferredBacklog.waiting(worker.backlog(), route);
            if (waiting + tally.begun - endedBefore < max) {
                tally.begun++;
                return Future.succeededFuture(true);
            }
            return mayRecount && waiting < max ? hasRoom(route, max, tally, false) : Future.succeededFuture(false);
        });
    }
}
