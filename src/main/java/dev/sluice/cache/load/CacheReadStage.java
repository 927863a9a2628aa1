package dev.sluice.cache.load;

import dev.sluice.cache.http.ByteRange;
import dev.sluice.cache.http.CacheAnswers;
import dev.sluice.cache.http.CacheControl;
import dev.sluice.cache.http.CacheFields;
import dev.sluice.cache.http.CacheResult;
import dev.sluice.cache.store.CacheItem;
import dev.sluice.cache.store.CacheKey;
import dev.sluice.cache.store.CacheStore;
import dev.sluice.cache.store.LocalEntry;
import dev.sluice.core.Answer;
import dev.sluice.core.Loop;
import dev.sluice.core.Message;
import dev.sluice.core.Priority;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.Stage;
import dev.sluice.policy.model.Route;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.http.HttpMethod;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The stage for the GET and HEAD calls of a cached route. A hit in L1 is answered here, without leaving the thread. */
public final class CacheReadStage implements Stage {
    private static final long MIN_LOAD_WAIT_MILLIS = 1000;
    /** A refresh holds the entry's lease while it queues for a slot, so it may queue only briefly. */
    private static final long REFRESH_WAIT_MILLIS = 1000;
    /** The least time between two refreshes of one copy, so that a failing origin is not asked at every hit. */
    private static final long REFRESH_GAP_MILLIS = 500;
    /** No caller waits for a refresh, so the limits on callers do not bound how many run; this does. */
    private static final int MAX_LOADS_FOR_REFRESH = 4096;

    private record Recheck(long startedAt, Future<CacheStore.FindResult> found) {}

    final Loop loop;
    final Route route;
    final RouteCache cache;
    final Stage origin;
    final Map<CacheKey, SharedLoad> loads;
    final BackgroundLoadReporter background;
    final long recheckMillis;
    /** How long a call waits for a load that another call or replica began, before the origin is asked again. */
    final long maxLoadWaitMillis;

    private final CacheMeters.RouteCacheMeters meters;
    private final Map<CacheKey, Recheck> rechecks = new ConcurrentHashMap<>();

    public CacheReadStage(
            Loop loop,
            Route route,
            RouteCache cache,
            Stage origin,
            Map<CacheKey, SharedLoad> loads,
            CacheMeters.RouteCacheMeters meters,
            BackgroundLoadReporter background) {
        this.loop = loop;
        this.route = route;
        this.cache = cache;
        this.origin = origin;
        this.loads = loads;
        this.meters = meters;
        this.background = background;
        this.recheckMillis = cache.settings().l1Recheck().toMillis();
        this.maxLoadWaitMillis = Math.max(MIN_LOAD_WAIT_MILLIS, route.maxWait().toMillis());
    }

    @Override
    public Uni<Answer> call(Call call) {
        Message request = call.message();
        if (!request.method().equals(HttpMethod.GET) && !request.method().equals(HttpMethod.HEAD)) {
            return origin.call(call).map(answer -> CacheAnswers.withCacheStatus(answer, "sluice; fwd=method"));
        }
        CacheControl directives = CacheControl.ofRequest(request.headers());
        CacheKey primary = cache.keys().key(request);
        if (!directives.onlyIfCached() && (directives.noStore() || onlyForOrigin(request))) {
            return bypass(call, primary);
        }
        CacheItem item = cache.memory().get(primary);
        if (item instanceof CacheItem.Variants variants) {
            item = cache.memory().get(primary.varied(variants.names(), request.headers()));
        }
        long now = loop.millis();
        if (item instanceof LocalEntry copy
                && cache.rules().usable(copy, directives, now)
                && cache.store().trusts(copy, now, recheckMillis)) {
            return Uni.createFrom().item(hit(call, copy, CacheResult.L1, now));
        }
        // A part is served from a stored whole, but never makes Sluice load the whole.
        boolean storedOnly = request.headers().contains(CacheFields.RANGE) && !directives.onlyIfCached();
        return Uni.createFrom()
                .emitter(caller -> new CacheLookup(this, call, directives, storedOnly, primary, caller).look());
    }

    /** Answers with a usable copy, and refreshes it if it is stale or soon will be. */
    Answer hit(Call call, LocalEntry copy, CacheResult tier, long now) {
        long staleness = cache.rules().staleness(copy, now);
        count(call, copy, tier, staleness, now);
        if (staleness >= 0 || cache.rules().dueEarly(copy, -staleness)) {
            refresh(call, copy, now);
        }
        return CacheAnswers.cached(
                call.message(), copy, now, "sluice; hit; ttl=" + CacheAnswers.ttl(staleness) + "; detail=" + tier.word);
    }

    /** Answers with a copy in place of an error. */
    Answer serveInsteadOfError(Call call, LocalEntry copy, String errorParameters, long now) {
        long staleness = cache.rules().staleness(copy, now);
        count(call, copy, CacheResult.L1, staleness, now);
        String status =
                "sluice; " + errorParameters.replace("; detail=", "; ttl=" + CacheAnswers.ttl(staleness) + "; detail=");
        return CacheAnswers.cached(call.message(), copy, now, status);
    }

    void count(Call call, CacheResult result, CacheKey key) {
        meters.count(result);
        call.trace().cached(result.word, key.digest());
    }

    /** Asks Redis whether a copy has been purged. Calls that come within {@code l1-recheck} share the question. */
    Future<CacheStore.FindResult> recheck(LocalEntry copy, Context context) {
        long now = loop.millis();
        Recheck running = rechecks.get(copy.key);
        if (running != null && now - running.startedAt() < recheckMillis) {
            return running.found();
        }
        Recheck own = new Recheck(now, cache.store().find(copy.key, copy, false, context));
        rechecks.put(copy.key, own);
        return own.found().onComplete(ignored -> rechecks.remove(copy.key, own));
    }

    private void count(Call call, LocalEntry copy, CacheResult tier, long staleness, long now) {
        count(call, staleness < 0 ? tier : CacheResult.STALE, copy.key);
        if (staleness >= 0) {
            meters.servedStale(copy.age(now));
        }
    }

    /**
     * Whether a read must bypass the cache: a body is not part of the key, and only the origin can evaluate several ranges,
     * {@code If-Match} or {@code If-Unmodified-Since}.
     */
    public static boolean onlyForOrigin(Message request) {
        MultiMap headers = request.headers();
        return request.body().length() > 0
                || (headers.contains(CacheFields.RANGE) && ByteRange.of(request).isEmpty())
                || headers.contains(CacheFields.IF_MATCH)
                || headers.contains(CacheFields.IF_UNMODIFIED_SINCE);
    }

    Uni<Answer> bypass(Call call, CacheKey key) {
        count(call, CacheResult.BYPASS, key);
        return origin.call(call.asMiss()).map(answer -> CacheAnswers.withCacheStatus(answer, "sluice; fwd=bypass"));
    }

    private void refresh(Call cause, LocalEntry copy, long now) {
        if (now < copy.noRefreshBefore || loads.size() >= MAX_LOADS_FOR_REFRESH) {
            return;
        }
        copy.noRefreshBefore = now + REFRESH_GAP_MILLIS;
        Message asked = cause.message();
        if (CacheControl.ofRequest(asked.headers()).onlyIfCached()) {
            return;
        }
        Message get = new Message(
                HttpMethod.GET,
                asked.target(),
                CacheFields.copy(asked.headers()).remove(CacheFields.RANGE).remove(CacheFields.IF_RANGE),
                asked.body(),
                asked.caller(),
                asked.variables());
        long waitUntil = now + Math.min(REFRESH_WAIT_MILLIS, route.maxWait().toMillis());
        Call call = Call.of(cause.id(), get, cause.context(), Priority.LOW, waitUntil)
                .asMiss();
        SharedLoad load = new SharedLoad(this, call, copy.key, copy, CacheControl.NONE, SharedLoad.Mode.REFRESH);
        if (loads.putIfAbsent(copy.key, load) == null) {
            background.report(call, load.outcome()).onSuccess(outcome -> refreshed(copy, outcome));
            load.search();
        }
    }

    private void refreshed(LocalEntry old, LoadOutcome outcome) {
        if (outcome instanceof LoadOutcome.PassedThrough passed) {
            passed.answer().body().discard();
        }
        int status = outcome.forwarded();
        if (outcome instanceof LoadOutcome.Failed || status >= 500 || status == 429) {
            meters.refreshed(false);
            old.noRefreshBefore = loop.millis() + REFRESH_GAP_MILLIS;
        } else if (status != 0) {
            meters.refreshed(true);
        }
    }
}
