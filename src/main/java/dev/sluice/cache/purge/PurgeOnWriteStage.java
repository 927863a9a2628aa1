package dev.sluice.cache.purge;

import dev.sluice.cache.http.CacheEntry;
import dev.sluice.cache.load.CacheMeters;
import dev.sluice.cache.load.RouteCache;
import dev.sluice.cache.load.RouteCaches;
import dev.sluice.cache.store.CacheStore;
import dev.sluice.cache.store.PurgeTags;
import dev.sluice.cache.store.PurgeVersion;
import dev.sluice.core.Answer;
import dev.sluice.core.Futures;
import dev.sluice.core.Loop;
import dev.sluice.core.Message;
import dev.sluice.core.Refusal;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.Stage;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import io.vertx.core.http.HttpMethod;
import java.net.URI;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The stage that purges what a write may have changed, on every route of an upstream that has a cache. It does so after
 * the origin has answered and before the caller hears, so that a writer reads its own write.
 */
public final class PurgeOnWriteStage implements Stage {
    private static final Set<HttpMethod> SAFE =
            Set.of(HttpMethod.GET, HttpMethod.HEAD, HttpMethod.OPTIONS, HttpMethod.TRACE);

    private final Loop loop;
    private final CacheStore store;
    private final Upstream upstream;
    private final Route route;
    private final RouteCaches routeCaches;
    private final CacheMeters meters;
    private final Stage next;

    public PurgeOnWriteStage(
            Loop loop,
            CacheStore store,
            Upstream upstream,
            Route route,
            RouteCaches routeCaches,
            CacheMeters meters,
            Stage next) {
        this.loop = loop;
        this.store = store;
        this.upstream = upstream;
        this.route = route;
        this.routeCaches = routeCaches;
        this.meters = meters;
        this.next = next;
    }

    @Override
    public Uni<Answer> call(Call call) {
        HttpMethod method = call.message().method();
        if (SAFE.contains(method)) {
            return next.call(call);
        }
        RouteCaches.MatchingRead read =
                route.writeThrough() && method.equals(HttpMethod.PUT) ? routeCaches.matchingRead(call.message()) : null;
        Future<Answer> answer = read == null
                ? send(call).compose(sent -> purgeFor(call, sent))
                : store.purge(upstream.name(), List.of(), CacheStore.PurgeWatch.NOTHING, call.context())
                        .compose(
                                before -> send(call).compose(sent -> writeThrough(call, sent, read, before.version())));
        return Futures.toUni(answer.recover(cause -> purgeAfterFailure(call, cause)));
    }

    private Future<Answer> send(Call call) {
        Promise<Answer> answer = Promise.promise();
        next.call(call).subscribe().with(answer::complete, answer::fail);
        return answer.future();
    }

    private Future<Answer> purgeFor(Call call, Answer answer) {
        if (answer.status() / 100 == 4 && call.trace().writes() <= 1) {
            return Future.succeededFuture(answer);
        }
        List<String> purgeTags = purgeTags(call.message(), answer.headers());
        return purgeTags.isEmpty()
                ? Future.succeededFuture(answer)
                : purge(call, purgeTags, CacheStore.PurgeWatch.NOTHING).map(answer);
    }

    /** The origin may still be working on a write that got no answer, so purge now and again after the timeout. */
    private Future<Answer> purgeAfterFailure(Call call, Throwable cause) {
        List<String> purgeTags = purgeTags(call.message(), MultiMap.caseInsensitiveMultiMap());
        if (purgeTags.isEmpty()
                || (call.trace().writes() == 0 && cause instanceof Refusal refusal && !refusal.maybeSent())) {
            return Future.failedFuture(cause);
        }
        Context context = call.context();
        loop.schedule(
                route.timeout().toMillis(),
                () -> context.runOnContext(
                        ignored -> store.purge(upstream.name(), purgeTags, CacheStore.PurgeWatch.NOTHING, context)));
        return purge(call, purgeTags, CacheStore.PurgeWatch.NOTHING).transform(ignored -> Future.failedFuture(cause));
    }

    /**
     * Stores a PUT's answer as the entry for its path. If another write overlapped it, the answers do not show which
     * one the origin applied last, so this one only purges.
     */
    private Future<Answer> writeThrough(Call call, Answer answer, RouteCaches.MatchingRead read, PurgeVersion before) {
        if (answer.status() != 200 && answer.status() != 201) {
            return purgeFor(call, answer);
        }
        RouteCache cache = read.cache();
        long now = loop.millis();
        return cache.body(answer).compose(body -> {
            CacheEntry entry = body == null || body.length() == 0
                    ? null
                    : cache.entry(
                            read.request(),
                            200,
                            null,
                            cache.dated(answer.headers()).remove("Location"),
                            body,
                            0);
            if (entry == null || !cache.storable(read.request(), entry)) {
                return purgeFor(call, answer);
            }
            return purge(
                            call,
                            purgeTags(call.message(), answer.headers()),
                            new CacheStore.PurgeWatch(entry.purgeTags(), before))
                    .compose(purged -> purged.watchedTagPurged()
                            ? Future.succeededFuture()
                            : cache.save(
                                    read.request(),
                                    cache.copy(read.request(), entry, now, purged.version()),
                                    call.context()))
                    .map(answer);
        });
    }

    private Future<CacheStore.PurgeResult> purge(Call call, List<String> purgeTags, CacheStore.PurgeWatch watch) {
        meters.purged();
        return store.purge(upstream.name(), purgeTags, watch, call.context());
    }

    private List<String> purgeTags(Message write, MultiMap answer) {
        Set<String> purgeTags = new LinkedHashSet<>();
        if (routeCaches.covers(write.path())) {
            purgeTags.add(PurgeTags.path(upstream.name(), write.target()));
        }
        route.invalidates().forEach(tag -> purgeTags.add(PurgeTags.tag(upstream.name(), tag.fill(write.variables()))));
        for (String name : List.of("Location", "Content-Location")) {
            String path = answer.contains(name) ? ownPath(write, answer.get(name)) : null;
            if (path != null && routeCaches.covers(path)) {
                purgeTags.add(PurgeTags.path(upstream.name(), path));
            }
        }
        return List.copyOf(purgeTags);
    }

    /** RFC 9111, section 4.4: the path within this upstream that an answer points to, or null for anywhere else. */
    private @Nullable String ownPath(Message write, String reference) {
        URI base = upstream.endpoint().url();
        String prefix = base.getRawPath().replaceFirst("/$", "");
        try {
            // A purge covers every query, and servers leave characters in one that a URI may not hold.
            URI target = URI.create(reference.split("[?#]", 2)[0].replace(" ", "%20"));
            if (target.toString().isEmpty()) {
                return write.path();
            }
            if (!target.isAbsolute()) {
                target = base.resolve(reference.startsWith("/") ? "/" : prefix + write.path())
                        .resolve(target);
            }
            boolean sameOrigin = base.getScheme().equalsIgnoreCase(target.getScheme())
                    && authority(base).equalsIgnoreCase(authority(target));
            String path = sameOrigin ? target.normalize().getRawPath() : "";
            return sameOrigin && (path + "/").startsWith(prefix + "/") ? path.substring(prefix.length()) : null;
        } catch (IllegalArgumentException | Refusal notAPath) {
            return null;
        }
    }

    /** Without the port that the scheme implies. */
    private static String authority(URI uri) {
        return Objects.requireNonNullElse(uri.getRawAuthority(), "")
                .replaceFirst("https".equalsIgnoreCase(uri.getScheme()) ? ":(443)?$" : ":(80)?$", "");
    }
}
