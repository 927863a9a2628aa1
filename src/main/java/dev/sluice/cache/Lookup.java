package dev.sluice.cache;

import dev.sluice.call.Answer;
import dev.sluice.call.Call;
import dev.sluice.call.Message;
import dev.sluice.call.Refusal;
import io.smallrye.mutiny.subscription.UniEmitter;
import io.vertx.core.Future;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One read that L1 could not answer at once. It leads or joins flights, on its own context, until it has an answer. */
final class Lookup {
    /** After this many flights that were of no use to it, a call goes by itself. */
    private static final int MAX_JOINS = 4;
    /** Two calls' times to wait count as equal within this. */
    private static final long PATIENCE_SLACK = 100;

    private final Reads reads;
    private final Shelf shelf;
    private final Call call;
    private final Message request;
    private final Directives demands;
    private final Key primary;
    private final UniEmitter<? super Answer> caller;
    private final long patience;
    private final long purgesAtArrival;
    private List<String> vary = List.of();
    private Key key;
    private int joins;

    Lookup(Reads reads, Call call, Directives demands, Key primary, UniEmitter<? super Answer> caller) {
        this.reads = reads;
        this.shelf = reads.shelf;
        this.call = call;
        this.request = call.message();
        this.demands = demands;
        this.primary = primary;
        this.key = primary;
        this.caller = caller;
        this.patience = call.waitUntil() - shelf.clock().millis();
        this.purgesAtArrival = shelf.memory().purges();
    }

    void look() {
        if (call.presence().gone()) {
            caller.fail(Refusal.callerLeft());
            return;
        }
        Item item = shelf.memory().get(primary);
        if (item != null) {
            vary = item instanceof Item.Variants variants ? variants.names() : List.of();
        }
        key = primary.varied(vary, request.headers());
        item = vary.isEmpty() ? item : shelf.memory().get(key);
        long now = shelf.clock().millis();
        if (!(item instanceof Copy copy && shelf.rules().usable(copy, demands, now))) {
            fly(item);
        } else if (shelf.store().trusts(copy, now, reads.recheck)) {
            caller.complete(reads.hit(call, copy, Result.L1, now));
        } else {
            here(reads.recheck(copy, call.context()), this::rechecked);
        }
    }

    private void rechecked(Store.Found found) {
        if (found.item() instanceof Item.Variants variants) {
            again(variants.names());
            return;
        }
        Result tier = found.standing() == Store.Standing.UNASKED ? Result.L1 : Result.L2;
        if (!(found.standing() != Store.Standing.UNKNOWN && found.item() instanceof Copy copy && hit(copy, tier))) {
            fly(found.item());
        }
    }

    private void fly(@Nullable Item seen) {
        Copy held = seen instanceof Copy copy ? copy : null;
        if (seen instanceof Item.Uncacheable mark && shelf.clock().millis() < mark.until()) {
            lead(new Flight(reads, call, key, null, demands, Flight.Mode.VERBATIM));
            return;
        }
        if (joins >= MAX_JOINS
                || demands.insists()
                || demands.onlyIfCached()
                || request.method().equals(HttpMethod.HEAD)
                || (held != null && !shelf.rules().reusable(held.entry))) {
            lead(new Flight(reads, call, key, held, demands, Flight.Mode.HASTY));
            return;
        }
        Flight running = reads.flights.get(key);
        if (running != null && !overtaken(running)) {
            joins++;
            here(running.join(), outcome -> joinedEnded(running, outcome));
            return;
        }
        // An overtaken flight still has the lease, and its answer will not be stored.
        var own = new Flight(reads, call, key, held, demands, running == null ? Flight.Mode.LIVE : Flight.Mode.HASTY);
        if (running == null ? reads.flights.putIfAbsent(key, own) == null : reads.flights.replace(key, running, own)) {
            lead(own);
        } else {
            fly(seen);
        }
    }

    private boolean overtaken(Flight flight) {
        return purgesAtArrival > flight.purges
                && shelf.memory().purgedSince(shelf.naming().marks(request), flight.purges);
    }

    private void lead(Flight flight) {
        flight.outcome().onSuccess(outcome -> guarded(() -> ownEnded(flight, outcome)));
        flight.search();
    }

    private void ownEnded(Flight flight, Outcome outcome) {
        if (settledWithout(flight, outcome)) {
            if (outcome instanceof Outcome.Passed passed) {
                passed.answer().body().discard();
            }
        } else if (outcome instanceof Outcome.Loaded loaded) {
            reads.note(call, loaded.forwarded() == 304 ? Result.REVALIDATED : Result.MISS, loaded.copy().key);
            String status = forwarded(flight, loaded.forwarded()) + (loaded.stored() ? "; stored" : "");
            caller.complete(Replies.loaded(request, loaded.copy(), status));
        } else if (outcome instanceof Outcome.Passed passed) {
            reads.note(call, Result.MISS, key);
            caller.complete(Replies.passed(request, passed.answer(), forwarded(flight, passed.forwarded())));
        } else {
            fail(((Outcome.Failed) outcome).cause());
        }
    }

    private void joinedEnded(Flight flight, Outcome outcome) {
        if (outcome instanceof Outcome.Failed failed && mightFareBetter(flight, failed.cause())) {
            look();
        } else if (settledWithout(flight, outcome)) {
            return;
        } else if (outcome instanceof Outcome.Loaded loaded && loaded.joinable()) {
            share(flight, loaded);
        } else if (outcome instanceof Outcome.Failed failed) {
            fail(failed.cause());
        } else {
            joins = MAX_JOINS;
            look();
        }
    }

    private void share(Flight flight, Outcome.Loaded loaded) {
        Copy copy = loaded.copy();
        List<String> names = copy.entry.head().vary;
        // The answer's own tags can show only now that a write which this call came after has overtaken it.
        boolean overtaken = purgesAtArrival > flight.purges && !shelf.memory().current(copy);
        if (overtaken || !copy.key.equals(primary.varied(names, request.headers()))) {
            again(names);
        } else {
            reads.note(call, Result.JOINED, copy.key);
            String status = forwarded(flight, loaded.forwarded()) + "; collapsed";
            caller.complete(Replies.kept(request, copy, shelf.clock().millis(), status));
        }
    }

    /** Deals with every outcome in which the origin's answer, or the failure to get one, is not what the caller gets. */
    private boolean settledWithout(Flight flight, Outcome outcome) {
        if (outcome instanceof Outcome.Again again) {
            again(again.vary());
            return true;
        }
        if (outcome instanceof Outcome.Kept kept) {
            if (!hit(kept.copy(), kept.tier())) {
                look();
            }
            return true;
        }
        Copy held = flight.held();
        long now = shelf.clock().millis();
        String trouble = trouble(outcome);
        if (trouble == null
                || held == null
                || !shelf.memory().current(held)
                || !shelf.rules().usableOnError(held, demands, now)) {
            return false;
        }
        caller.complete(reads.standIn(call, held, trouble, now));
        return true;
    }

    /** The parameters of {@code Cache-Status} for an outcome that {@code stale-if-error} covers, else null. */
    private static @Nullable String trouble(Outcome outcome) {
        if (outcome instanceof Outcome.Failed failed) {
            return failed.cause() instanceof Refusal refusal
                            && refusal.problem().status() >= 429
                    ? (refusal.maybeSent() ? "fwd=stale" : "hit") + "; detail="
                            + refusal.problem().code()
                    : null;
        }
        int status = outcome.forwarded();
        return Rules.isError(status) ? "fwd=stale; fwd-status=" + status + "; detail=stale-if-error" : null;
    }

    /** A leader's low priority, short wait or spent allowance is its own affair. */
    private boolean mightFareBetter(Flight flight, Throwable cause) {
        if (!(cause instanceof Refusal refusal) || refusal.maybeSent()) {
            return false;
        }
        return call.priority().outranks(flight.leader.priority())
                || patience > flight.patience() + PATIENCE_SLACK
                || (shelf.caching().shared() && refusal.problem().status() == 429);
    }

    private boolean hit(Copy copy, Result tier) {
        long now = shelf.clock().millis();
        boolean serves = shelf.memory().current(copy) && shelf.rules().usable(copy, demands, now);
        if (serves) {
            caller.complete(reads.hit(call, copy, tier, now));
        }
        return serves;
    }

    private void again(List<String> names) {
        vary = names.isEmpty() ? vary : names;
        look();
    }

    private void fail(Throwable cause) {
        reads.note(call, Result.MISS, key);
        caller.fail(cause);
    }

    private String forwarded(Flight flight, int status) {
        Copy held = flight.held();
        if (held == null) {
            return "sluice; fwd=miss";
        }
        boolean refused = !demands.equals(Directives.NONE)
                && shelf.rules().staleness(held, shelf.clock().millis()) < 0;
        return (refused ? "sluice; fwd=request" : "sluice; fwd=stale") + "; fwd-status=" + status;
    }

    private <T> void here(Future<T> elsewhere, Consumer<T> then) {
        elsewhere.onComplete(
                result -> call.context().runOnContext(ignored -> guarded(() -> then.accept(result))),
                cause -> call.context().runOnContext(ignored -> caller.fail(cause)));
    }

    // A fault in a callback must end the call, or its caller would wait for ever.
    private void guarded(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException e) {
            caller.fail(e);
        }
    }
}
