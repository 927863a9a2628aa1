package dev.sluice.cache.load;

import dev.sluice.cache.http.CacheAnswers;
import dev.sluice.cache.http.CacheControl;
import dev.sluice.cache.http.CacheResult;
import dev.sluice.cache.http.CacheRules;
import dev.sluice.cache.store.CacheItem;
import dev.sluice.cache.store.CacheKey;
import dev.sluice.cache.store.CacheStore;
import dev.sluice.cache.store.LocalEntry;
import dev.sluice.core.Answer;
import dev.sluice.core.Message;
import dev.sluice.core.Refusal;
import dev.sluice.pipeline.Call;
import io.smallrye.mutiny.subscription.UniEmitter;
import io.vertx.core.Future;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One read that L1 could not answer at once. It starts a {@link SharedLoad} or joins one, again if need be, until it
 * has an answer. Runs on its call's context.
 */
final class CacheLookup {
    /** After joining this many loads that were of no use to it, a call loads by itself. */
    private static final int MAX_JOINS = 4;
    /** Two calls whose {@code max-wait} differs by less than this count as equally willing to wait. */
    private static final long MAX_WAIT_TOLERANCE_MILLIS = 100;

    private final CacheReadStage reads;
    private final RouteCache cache;
    private final Call call;
    private final Message request;
    private final CacheControl directives;

    /** Whether the call bypasses the cache unless a usable copy is stored. */
    private final boolean storedOnly;

    private final CacheKey primary;
    private final UniEmitter<? super Answer> caller;
    private final long maxWaitMillis;
    private final long purgesAtArrival;
    private List<String> vary = List.of();
    private CacheKey key;
    private int joins;

    CacheLookup(
            CacheReadStage reads,
            Call call,
            CacheControl directives,
            boolean storedOnly,
            CacheKey primary,
            UniEmitter<? super Answer> caller) {
        this.reads = reads;
        this.cache = reads.cache;
        this.call = call;
        this.request = call.message();
        this.directives = storedOnly ? directives.storedOnly() : directives;
        this.storedOnly = storedOnly;
        this.primary = primary;
        this.key = primary;
        this.caller = caller;
        this.maxWaitMillis = call.waitUntil() - cache.clock().millis();
        this.purgesAtArrival = cache.memory().purges();
    }

    void look() {
        if (call.presence().gone()) {
            caller.fail(Refusal.callerLeft());
            return;
        }
        CacheItem item = cache.memory().get(primary);
        if (item != null) {
            vary = item instanceof CacheItem.Variants variants ? variants.names() : List.of();
        }
        key = primary.varied(vary, request.headers());
        item = vary.isEmpty() ? item : cache.memory().get(key);
        long now = cache.clock().millis();
        if (!(item instanceof LocalEntry copy && cache.rules().usable(copy, directives, now))) {
            joinOrLead(item);
        } else if (cache.store().trusts(copy, now, reads.recheckMillis)) {
            caller.complete(reads.hit(call, copy, CacheResult.L1, now));
        } else {
            onOwnContext(reads.recheck(copy, call.context()), this::rechecked);
        }
    }

    private void rechecked(CacheStore.FindResult found) {
        if (found.item() instanceof CacheItem.Variants variants) {
            lookAgain(variants.names());
            return;
        }
        CacheResult tier = found.state() == CacheStore.PurgeState.NOT_ASKED ? CacheResult.L1 : CacheResult.L2;
        if (!(found.state() != CacheStore.PurgeState.UNKNOWN
                && found.item() instanceof LocalEntry copy
                && hit(copy, tier))) {
            joinOrLead(found.item());
        }
    }

    private void joinOrLead(@Nullable CacheItem seen) {
        LocalEntry held = seen instanceof LocalEntry copy ? copy : null;
        if (seen instanceof CacheItem.Uncacheable uncacheable && cache.clock().millis() < uncacheable.until()) {
            lead(new SharedLoad(reads, call, key, null, directives, SharedLoad.Mode.PASS_THROUGH));
            return;
        }
        if (joins >= MAX_JOINS
                || directives.requiresValidation()
                || directives.onlyIfCached()
                || request.method().equals(HttpMethod.HEAD)
                || (held != null && !cache.rules().reusable(held.entry))) {
            lead(new SharedLoad(reads, call, key, held, directives, SharedLoad.Mode.INDEPENDENT));
            return;
        }
        SharedLoad running = reads.loads.get(key);
        if (running != null && !purgedMeanwhile(running)) {
            joins++;
            onOwnContext(running.join(), outcome -> joinedEnded(running, outcome));
            return;
        }
        // A load that began before a purge still has the lease, but is not waited for: its answer is never stored.
        var own = new SharedLoad(
                reads,
                call,
                key,
                held,
                directives,
                running == null ? SharedLoad.Mode.SHARED : SharedLoad.Mode.INDEPENDENT);
        if (running == null ? reads.loads.putIfAbsent(key, own) == null : reads.loads.replace(key, running, own)) {
            lead(own);
        } else {
            joinOrLead(seen);
        }
    }

    private boolean purgedMeanwhile(SharedLoad load) {
        return purgesAtArrival > load.purges
                && cache.memory().purgedSince(cache.keys().purgeTags(request), load.purges);
    }

    private void lead(SharedLoad load) {
        load.outcome().onSuccess(outcome -> failCallOnThrow(() -> ownEnded(load, outcome)));
        load.search();
    }

    private void ownEnded(SharedLoad load, LoadOutcome outcome) {
        if (storedOnly && outcome instanceof LoadOutcome.Failed) {
            reads.bypass(call, primary).subscribe().with(caller::complete, caller::fail);
        } else if (answeredFromCache(load, outcome)) {
            if (outcome instanceof LoadOutcome.PassedThrough passed) {
                passed.answer().body().discard();
            }
        } else if (outcome instanceof LoadOutcome.Loaded loaded) {
            reads.count(
                    call, loaded.forwarded() == 304 ? CacheResult.REVALIDATED : CacheResult.MISS, loaded.copy().key);
            String status = forwarded(load, loaded.forwarded()) + (loaded.stored() ? "; stored" : "");
            caller.complete(CacheAnswers.loaded(request, loaded.copy(), status));
        } else if (outcome instanceof LoadOutcome.PassedThrough passed) {
            reads.count(call, CacheResult.MISS, key);
            caller.complete(CacheAnswers.passed(request, passed.answer(), forwarded(load, passed.forwarded())));
        } else {
            fail(((LoadOutcome.Failed) outcome).cause());
        }
    }

    private void joinedEnded(SharedLoad load, LoadOutcome outcome) {
        if (outcome instanceof LoadOutcome.Failed failed && mightSucceedAlone(load, failed.cause())) {
            look();
        } else if (answeredFromCache(load, outcome)) {
            return;
        } else if (outcome instanceof LoadOutcome.Loaded loaded && loaded.joinable()) {
            share(load, loaded);
        } else if (outcome instanceof LoadOutcome.Failed failed) {
            fail(failed.cause());
        } else {
            joins = MAX_JOINS;
            look();
        }
    }

    private void share(SharedLoad load, LoadOutcome.Loaded loaded) {
        LocalEntry copy = loaded.copy();
        List<String> names = copy.entry.head().vary;
        // A purge may have come between the start of the load and this call. Only now are the answer's own tags known.
        boolean purgedMeanwhile =
                purgesAtArrival > load.purges && !cache.memory().current(copy);
        if (purgedMeanwhile || !copy.key.equals(primary.varied(names, request.headers()))) {
            lookAgain(names);
        } else {
            reads.count(call, CacheResult.JOINED, copy.key);
            String status = forwarded(load, loaded.forwarded()) + "; collapsed";
            caller.complete(CacheAnswers.cached(request, copy, cache.clock().millis(), status));
        }
    }

    /** Handles the outcomes that end in a cached copy or another lookup. False if the load's own result applies. */
    private boolean answeredFromCache(SharedLoad load, LoadOutcome outcome) {
        if (outcome instanceof LoadOutcome.LookAgain again) {
            lookAgain(again.vary());
            return true;
        }
        if (outcome instanceof LoadOutcome.FoundInCache cached) {
            if (!hit(cached.copy(), cached.tier())) {
                look();
            }
            return true;
        }
        LocalEntry held = load.held();
        long now = cache.clock().millis();
        String errorParameters = errorParameters(outcome);
        if (errorParameters == null
                || held == null
                || !cache.memory().current(held)
                || !cache.rules().usableOnError(held, directives, now)) {
            return false;
        }
        caller.complete(reads.serveInsteadOfError(call, held, errorParameters, now));
        return true;
    }

    /** The parameters of {@code Cache-Status} for an outcome that {@code stale-if-error} covers, else null. */
    private static @Nullable String errorParameters(LoadOutcome outcome) {
        if (outcome instanceof LoadOutcome.Failed failed) {
            return failed.cause() instanceof Refusal refusal
                            && refusal.problem().status() >= 429
                    ? (refusal.maybeSent() ? "fwd=stale" : "hit") + "; detail="
                            + refusal.problem().code()
                    : null;
        }
        int status = outcome.forwarded();
        return CacheRules.isError(status) ? "fwd=stale; fwd-status=" + status + "; detail=stale-if-error" : null;
    }

    /**
     * Whether the leader's refusal may be due to its own priority, {@code max-wait} or limits, and so not apply here.
     */
    private boolean mightSucceedAlone(SharedLoad load, Throwable cause) {
        if (!(cause instanceof Refusal refusal) || refusal.maybeSent()) {
            return false;
        }
        return call.priority().outranks(load.leader.priority())
                || maxWaitMillis > load.maxWaitMillis() + MAX_WAIT_TOLERANCE_MILLIS
                || (cache.settings().shared() && refusal.problem().status() == 429);
    }

    private boolean hit(LocalEntry copy, CacheResult tier) {
        long now = cache.clock().millis();
        boolean serves = cache.memory().current(copy) && cache.rules().usable(copy, directives, now);
        if (serves) {
            caller.complete(reads.hit(call, copy, tier, now));
        }
        return serves;
    }

    private void lookAgain(List<String> names) {
        vary = names.isEmpty() ? vary : names;
        look();
    }

    private void fail(Throwable cause) {
        reads.count(call, CacheResult.MISS, key);
        caller.fail(cause);
    }

    private String forwarded(SharedLoad load, int status) {
        LocalEntry held = load.held();
        if (held == null) {
            return "sluice; fwd=miss";
        }
        boolean refused = !directives.equals(CacheControl.NONE)
                && cache.rules().staleness(held, cache.clock().millis()) < 0;
        return (refused ? "sluice; fwd=request" : "sluice; fwd=stale") + "; fwd-status=" + status;
    }

    private <T> void onOwnContext(Future<T> elsewhere, Consumer<T> then) {
        elsewhere.onComplete(
                result -> call.context().runOnContext(ignored -> failCallOnThrow(() -> then.accept(result))),
                cause -> call.context().runOnContext(ignored -> caller.fail(cause)));
    }

    // A fault in a callback must end the call, or its caller would wait for ever.
    private void failCallOnThrow(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException e) {
            caller.fail(e);
        }
    }
}
