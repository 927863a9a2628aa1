package dev.sluice.cache;

import dev.sluice.call.Clock;
import dev.sluice.call.Message;
import dev.sluice.call.Refusal;
import dev.sluice.policy.Route;
import dev.sluice.policy.RouteTable;
import dev.sluice.policy.Upstream;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The shelves of one upstream's cached routes, through which a write finds the reads that it concerns. */
final class Shelves {
    /** A GET, and the shelf of the route that it matches. */
    record Reading(Shelf shelf, Message request) {}

    private final RouteTable table;
    private final Map<String, Shelf> byRoute = new HashMap<>();

    Shelves(Clock clock, MemoryStore memory, Store store, Upstream upstream) {
        table = new RouteTable(upstream);
        for (Route route : upstream.allRoutes()) {
            if (route.cache() != null) {
                byRoute.put(route.name(), Shelf.of(clock, memory, store, upstream, route));
            }
        }
    }

    @Nullable
    Shelf of(Route route) {
        return byRoute.get(route.name());
    }

    /** Whether a GET of this path could have been stored. If not, a write to it need not wait for Redis. */
    boolean covers(String path) {
        try {
            RouteTable.Found found = table.find(HttpMethod.GET, path);
            return found != null && of(found.route()) != null;
        } catch (Refusal ambiguous) {
            return true;
        }
    }

    /** The GET that the writer would send for what it wrote, or null if that is not cached. */
    @Nullable
    Reading readingOf(Message write) {
        RouteTable.Found found;
        try {
            found = table.find(HttpMethod.GET, write.path());
        } catch (Refusal ambiguous) {
            return null;
        }
        Shelf shelf = found == null ? null : of(found.route());
        if (found == null || shelf == null) {
            return null;
        }
        MultiMap headers =
                Fields.copy(write.headers()).remove(Fields.CONTENT_LENGTH).remove("Content-Type");
        return new Reading(
                shelf,
                new Message(
                        HttpMethod.GET, write.target(), headers, Buffer.buffer(0), write.caller(), found.variables()));
    }
}
