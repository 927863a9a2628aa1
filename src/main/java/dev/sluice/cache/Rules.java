package dev.sluice.cache;

import dev.sluice.policy.Caching;
import io.vertx.core.MultiMap;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** What one route may store, and when it may use it: RFC 9111 and RFC 5861, under the route's {@code cache}. */
final class Rules {
    /** Hits on one replica that make an entry worth refreshing before it is stale. */
    private static final int HOT = 16;
    /** How long Redis keeps an entry that only a revalidation can still use. */
    private static final long REVALIDATION_GRACE = 600_000;

    private static final Set<Integer> UNDERSTOOD =
            Set.of(200, 203, 204, 300, 301, 302, 307, 308, 404, 405, 410, 414, 501);

    private final Caching caching;
    private final long ttl;
    private final long whileRevalidate;
    private final long ifError;

    Rules(Caching caching) {
        this.caching = caching;
        this.ttl = millis(caching.ttl());
        this.whileRevalidate = millis(caching.staleWhileRevalidate());
        this.ifError = millis(caching.staleIfError());
    }

    /** The statuses that {@code stale-if-error} covers. */
    static boolean isError(int status) {
        return status == 500 || (status >= 502 && status <= 504);
    }

    boolean storable(MultiMap request, Head head) {
        if (personal(request, head) || head.status == 206 || head.status == 304) {
            return false;
        }
        if (head.directives.mustUnderstand() && !UNDERSTOOD.contains(head.status)) {
            return false;
        }
        if (overrides(head) || head.lifetime > 0) {
            return true;
        }
        return plain(head) && (head.hasValidator || whileRevalidate(head) > 0 || ifError(head) > 0);
    }

    /** Whether an answer that is not stored may still go to the calls that waited for it, to spare the origin. */
    boolean shareable(MultiMap request, Head head) {
        boolean missing = ttl != Directives.ABSENT && (head.status == 404 || head.status == 410);
        return (missing || isError(head.status)) && !personal(request, head);
    }

    /** How long the entry is fresh after it arrived; not positive if it never was. */
    long freshFor(Entry entry) {
        return overrides(entry.head())
                ? ttl - (long) (ttl * caching.jitter() * entry.luck())
                : Math.max(0, entry.head().lifetime) - entry.initialAge();
    }

    /** How long the copy has been stale; negative while it is fresh. */
    long staleness(Copy copy, long now) {
        return now - copy.fetchedAt - freshFor(copy.entry);
    }

    /** Whether the copy may answer a request without waiting for the origin. */
    boolean usable(Copy copy, Directives request, long now) {
        long staleness = staleness(copy, now);
        if (!youngEnough(copy, request, now)) {
            return false;
        }
        if (request.minFresh() > 0 || staleness < 0) {
            return staleness + Math.max(0, request.minFresh()) < 0;
        }
        Head head = copy.entry.head();
        if (request.maxStale() == Directives.ABSENT) {
            return request.maxAge() == Directives.ABSENT && staleness < whileRevalidate(head);
        }
        boolean allowed = !head.directives.forbidsStale() && head.directives.sharedMaxAge() == Directives.ABSENT;
        return staleness <= request.maxStale() && (allowed || staleness < whileRevalidate(head));
    }

    /** Whether the copy may stand in for an error or a refusal. */
    boolean usableOnError(Copy copy, Directives request, long now) {
        long staleness = staleness(copy, now);
        Head head = copy.entry.head();
        if (request.staleIfError() != Directives.ABSENT && !head.directives.forbidsStale()) {
            return staleness < request.staleIfError();
        }
        return usable(copy, request, now) || (youngEnough(copy, request, now) && staleness < ifError(head));
    }

    /** Whether the entry could answer anyone but the call that loaded it. */
    boolean reusable(Entry entry) {
        return freshFor(entry) + whileRevalidate(entry.head()) > 0;
    }

    /**
     * Whether this hit should start a refresh of a fresh copy. The chance rises towards the end of its life, so that
     * replicas do not all ask at once, and begins early enough for a load as slow as the last.
     */
    boolean dueEarly(Copy copy, long remaining) {
        if (copy.hits < HOT) {
            copy.hits++;
            return false;
        }
        long span = Math.min(freshFor(copy.entry) / 5, Math.max(1000, 3 * copy.entry.loadMillis()));
        return remaining < span && ThreadLocalRandom.current().nextDouble() < Math.exp(-5.0 * remaining / span);
    }

    /** How long after its arrival the entry can be of any use. */
    long keepFor(Entry entry) {
        Head head = entry.head();
        long stale = Math.max(whileRevalidate(head), ifError(head));
        return Math.max(1, freshFor(entry) + Math.max(stale, head.hasValidator ? REVALIDATION_GRACE : 0));
    }

    /** Whether the answer is for the call that asked alone. */
    private boolean personal(MultiMap request, Head head) {
        Directives says = head.directives;
        if (says.noStore() || head.setsCookie || head.vary.contains("*")) {
            return true;
        }
        if (caching.shared() || ttl != Directives.ABSENT) {
            return caching.shared() && says.isPrivate();
        }
        boolean allowed = says.isPublic() || says.mustRevalidate() || says.sharedMaxAge() != Directives.ABSENT;
        return says.isPrivate() || (!allowed && request.contains(Fields.AUTHORIZATION));
    }

    private static boolean youngEnough(Copy copy, Directives request, long now) {
        return !request.insists() && (request.maxAge() == Directives.ABSENT || copy.age(now) <= request.maxAge());
    }

    private boolean overrides(Head head) {
        return ttl != Directives.ABSENT && plain(head);
    }

    private static boolean plain(Head head) {
        return head.status == 200 || head.status == 203 || head.status == 204;
    }

    private long whileRevalidate(Head head) {
        return staleSpan(head, whileRevalidate, head.directives.staleWhileRevalidate());
    }

    private long ifError(Head head) {
        return staleSpan(head, ifError, head.directives.staleIfError());
    }

    private long staleSpan(Head head, long routes, long own) {
        if (routes != Directives.ABSENT && overrides(head)) {
            return routes;
        }
        return head.directives.forbidsStale() ? 0 : Math.max(0, routes == Directives.ABSENT ? own : routes);
    }

    private static long millis(@Nullable Duration duration) {
        return duration == null ? Directives.ABSENT : Math.min(Fields.FOREVER, duration.toMillis());
    }
}
