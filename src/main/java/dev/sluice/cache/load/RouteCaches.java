package dev.sluice.cache.load;

import dev.sluice.cache.http.CacheFields;
import dev.sluice.cache.store.CacheStore;
import dev.sluice.cache.store.MemoryCacheStore;
import dev.sluice.core.Clock;
import dev.sluice.core.Message;
import dev.sluice.core.Refusal;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.route.RouteTable;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The caches of one upstream's routes, in which a write finds the reads that it affects. */
public final class RouteCaches {
    /** A GET, and the cache of the route that it matches. */
    public record MatchingRead(RouteCache cache, Message request) {}

    private final RouteTable table;
    private final Map<String, RouteCache> byRoute = new HashMap<>();

    public RouteCaches(Clock clock, MemoryCacheStore memory, CacheStore store, Upstream upstream) {
        table = new RouteTable(upstream);
        for (Route route : upstream.allRoutes()) {
            if (route.cache() != null) {
                byRoute.put(route.name(), RouteCache.of(clock, memory, store, upstream, route));
            }
        }
    }

    public @Nullable RouteCache of(Route route) {
        return byRoute.get(route.name());
    }

    /** Whether a GET of this path could have been stored. If not, a write to it need not wait for Redis. */
    public boolean covers(String path) {
        try {
            RouteTable.Found found = table.find(HttpMethod.GET, path);
            return found != null && of(found.route()) != null;
        } catch (Refusal ambiguous) {
            return true;
        }
    }

    /** The GET that the writer would send for what it wrote, or null if that is not cached. */
    public @Nullable MatchingRead matchingRead(Message write) {
        RouteTable.Found found;
        try {
            found = table.find(HttpMethod.GET, write.path());
        } catch (Refusal ambiguous) {
            return null;
        }
        RouteCache cache = found == null ? null : of(found.route());
        if (found == null || cache == null) {
            return null;
        }
        MultiMap headers = CacheFields.copy(write.headers())
                .remove(CacheFields.CONTENT_LENGTH)
                .remove("Content-Type");
        return new MatchingRead(
                cache,
                new Message(
                        HttpMethod.GET, write.target(), headers, Buffer.buffer(0), write.caller(), found.variables()));
    }
}
