package dev.sluice.cache.http;

import dev.sluice.policy.model.CacheSettings;
import io.vertx.core.MultiMap;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** What one route may store, and when it may use it: RFC 9111 and RFC 5861, under the route's {@code cache}. */
public final class CacheRules {
    /** Hits on one replica that make an entry worth refreshing before it is stale. */
    private static final int HOT = 16;
    /** How long Redis keeps an entry that only a revalidation can still use. */
    private static final long REVALIDATION_GRACE = 600_000;

    private static final Set<Integer> UNDERSTOOD =
            Set.of(200, 203, 204, 300, 301, 302, 307, 308, 404, 405, 410, 414, 501);

    private final CacheSettings settings;
    private final long ttl;
    private final long whileRevalidate;
    private final long ifError;

    public CacheRules(CacheSettings settings) {
        this.settings = settings;
        this.ttl = millis(settings.ttl());
        this.whileRevalidate = millis(settings.staleWhileRevalidate());
        this.ifError = millis(settings.staleIfError());
    }

    /** The statuses that {@code stale-if-error} covers. */
    public static boolean isError(int status) {
        return status == 500 || (status >= 502 && status <= 504);
    }

    public boolean storable(MultiMap request, AnswerHead head) {
        if (isForOneCaller(request, head) || head.status == 206 || head.status == 304) {
            return false;
        }
        if (terms(head).directives().mustUnderstand() && !UNDERSTOOD.contains(head.status)) {
            return false;
        }
        if (ttlApplies(head) || terms(head).lifetime() > 0) {
            return true;
        }
        return isPlainSuccess(head) && (head.hasValidator || whileRevalidate(head) > 0 || ifError(head) > 0);
    }

    /** Whether an answer that is not stored may still go to the calls that waited for it, to spare the origin. */
    public boolean shareable(MultiMap request, AnswerHead head) {
        boolean missing = ttl != CacheControl.ABSENT && (head.status == 404 || head.status == 410);
        return (missing || isError(head.status)) && !isForOneCaller(request, head);
    }

    /** How long the entry is fresh after it arrived; not positive if it never was. */
    long freshFor(CacheEntry entry) {
        return ttlApplies(entry.head())
                ? ttl - (long) (ttl * settings.jitter() * entry.jitterFraction())
                : Math.max(0, terms(entry.head()).lifetime()) - entry.initialAge();
    }

    /** How long the copy has been stale; negative while it is fresh. */
    public long staleness(StoredAnswer copy, long now) {
        return now - copy.fetchedAt - freshFor(copy.entry);
    }

    /** Whether the copy may answer a request without waiting for the origin. */
    public boolean usable(StoredAnswer copy, CacheControl request, long now) {
        long staleness = staleness(copy, now);
        if (!youngEnough(copy, request, now)) {
            return false;
        }
        if (request.minFresh() > 0 || staleness < 0) {
            return staleness + Math.max(0, request.minFresh()) < 0;
        }
        AnswerHead head = copy.entry.head();
        if (request.maxStale() == CacheControl.ABSENT) {
            return request.maxAge() == CacheControl.ABSENT && staleness < whileRevalidate(head);
        }

        return staleness <= request.maxStale() && (callerMayAskForStale(head) || staleness < whileRevalidate(head));
    }

    /** Whether the copy may be served in place of an error or a refusal. */
    public boolean usableOnError(StoredAnswer copy, CacheControl request, long now) {
        long staleness = staleness(copy, now);
        AnswerHead head = copy.entry.head();
        if (request.staleIfError() != CacheControl.ABSENT && callerMayAskForStale(head)) {
            return staleness < request.staleIfError();
        }
        return usable(copy, request, now) || (youngEnough(copy, request, now) && staleness < ifError(head));
    }

    /** Whether the entry could answer anyone but the call that loaded it. */
    public boolean reusable(CacheEntry entry) {
        return freshFor(entry) + whileRevalidate(entry.head()) > 0;
    }

    /**
     * Whether this hit should start a refresh of a fresh copy. The chance rises towards the end of its life, so that
     * replicas do not all ask at once, and begins early enough for a load as slow as the last.
     */
    public boolean dueEarly(StoredAnswer copy, long remaining) {
        if (copy.hits < HOT) {
            copy.hits++;
            return false;
        }
        long span = Math.min(freshFor(copy.entry) / 5, Math.max(1000, 3 * copy.entry.loadMillis()));
        return remaining < span && ThreadLocalRandom.current().nextDouble() < Math.exp(-5.0 * remaining / span);
    }

    /** How long after its arrival the entry can be of any use. */
    public long keepFor(CacheEntry entry) {
        AnswerHead head = entry.head();
        long stale = Math.max(whileRevalidate(head), ifError(head));
        return Math.max(1, freshFor(entry) + Math.max(stale, head.hasValidator ? REVALIDATION_GRACE : 0));
    }

    /** Whether the answer may go only to the call that asked for it. */
    private boolean isForOneCaller(MultiMap request, AnswerHead head) {
        CacheControl directives = terms(head).directives();
        // RFC 9111, section 5.2.2.3: with must-understand, no-store binds only caches that do not know the status.
        boolean noStore = directives.noStore() && !(directives.mustUnderstand() && UNDERSTOOD.contains(head.status));
        if (noStore || head.setsCookie || head.vary.contains("*")) {
            return true;
        }
        if (settings.shared() || settings.storePrivate() || ttl != CacheControl.ABSENT) {
            return settings.shared() && directives.isPrivate();
        }
        boolean allowed = directives.isPublic()
                || directives.mustRevalidate()
                || directives.sharedMaxAge() != CacheControl.ABSENT;
        return directives.isPrivate() || (!allowed && request.contains(CacheFields.AUTHORIZATION));
    }

    private static boolean youngEnough(StoredAnswer copy, CacheControl request, long now) {
        return !request.requiresValidation()
                && (request.maxAge() == CacheControl.ABSENT || copy.age(now) <= request.maxAge());
    }

    private CacheTerms terms(AnswerHead head) {
        return head.terms(settings.controlHeader());
    }

    private boolean callerMayAskForStale(AnswerHead head) {
        CacheControl directives = terms(head).directives();
        return !directives.forbidsStale() && directives.sharedMaxAge() == CacheControl.ABSENT;
    }

    private boolean ttlApplies(AnswerHead head) {
        return ttl != CacheControl.ABSENT && isPlainSuccess(head);
    }

    private static boolean isPlainSuccess(AnswerHead head) {
        return head.status == 200 || head.status == 203 || head.status == 204;
    }

    private long whileRevalidate(AnswerHead head) {
        return staleSpan(head, whileRevalidate, terms(head).directives().staleWhileRevalidate());
    }

    private long ifError(AnswerHead head) {
        return staleSpan(head, ifError, terms(head).directives().staleIfError());
    }

    private long staleSpan(AnswerHead head, long fromPolicy, long fromAnswer) {
        if (fromPolicy != CacheControl.ABSENT && ttlApplies(head)) {
            return fromPolicy;
        }
        return terms(head).directives().forbidsStale()
                ? 0
                : Math.max(0, fromPolicy == CacheControl.ABSENT ? fromAnswer : fromPolicy);
    }

    private static long millis(@Nullable Duration duration) {
        return duration == null ? CacheControl.ABSENT : Math.min(CacheFields.FOREVER, duration.toMillis());
    }
}
