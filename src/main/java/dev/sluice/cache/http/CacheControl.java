package dev.sluice.cache.http;

import io.vertx.core.MultiMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The {@code Cache-Control} of a request or an answer (RFC 9111, section 5.2, and RFC 5861). Times are milliseconds, or
 * {@link #ABSENT}. A time that cannot be read counts as 0, and of a repeated one the first counts.
 */
public record CacheControl(
        boolean noStore,
        boolean noCache,
        boolean isPrivate,
        boolean isPublic,
        boolean mustRevalidate,
        boolean proxyRevalidate,
        boolean mustUnderstand,
        boolean onlyIfCached,
        long maxAge,
        long sharedMaxAge,
        long staleWhileRevalidate,
        long staleIfError,
        long minFresh,
        long maxStale) {
    static final long ABSENT = -1;
    public static final CacheControl NONE = parse(List.of());

    public static CacheControl ofRequest(MultiMap headers) {
        if (headers.contains(CacheFields.CACHE_CONTROL)) {
            return parse(CacheFields.members(headers, CacheFields.CACHE_CONTROL));
        }
        boolean noCache = headers.contains(CacheFields.PRAGMA)
                && CacheFields.members(headers, CacheFields.PRAGMA).stream().anyMatch("no-cache"::equalsIgnoreCase);
        return noCache ? parse(List.of("no-cache")) : NONE;
    }

    /** A {@code private} or {@code no-cache} that names fields counts for the whole answer, as the RFC allows. */
    static CacheControl parse(List<String> members) {
        Map<String, String> all = new HashMap<>();
        for (String member : members) {
            String[] parts = member.split("=", 2);
            all.putIfAbsent(
                    parts[0].strip().toLowerCase(Locale.ROOT),
                    parts.length == 1 ? "" : parts[1].strip().replace("\"", ""));
        }
        return new CacheControl(
                all.containsKey("no-store"),
                all.containsKey("no-cache"),
                all.containsKey("private"),
                all.containsKey("public"),
                all.containsKey("must-revalidate"),
                all.containsKey("proxy-revalidate"),
                all.containsKey("must-understand"),
                all.containsKey("only-if-cached"),
                millis(all.get("max-age")),
                millis(all.get("s-maxage")),
                millis(all.get("stale-while-revalidate")),
                millis(all.get("stale-if-error")),
                millis(all.get("min-fresh")),
                "".equals(all.get("max-stale")) ? CacheFields.FOREVER : millis(all.get("max-stale")));
    }

    /** Whether a request accepts nothing that the origin has not confirmed for it. */
    public boolean requiresValidation() {
        return noCache || maxAge == 0;
    }

    /** These directives of a request, for a lookup that must not reach the origin. */
    public CacheControl storedOnly() {
        return new CacheControl(
                noStore,
                noCache,
                isPrivate,
                isPublic,
                mustRevalidate,
                proxyRevalidate,
                mustUnderstand,
                true,
                maxAge,
                sharedMaxAge,
                staleWhileRevalidate,
                staleIfError,
                minFresh,
                maxStale);
    }

    /** Whether an answer may not be used stale. */
    boolean forbidsStale() {
        return noCache || mustRevalidate || proxyRevalidate;
    }

    private static long millis(@Nullable String seconds) {
        return seconds == null ? ABSENT : CacheFields.deltaMillis(seconds);
    }
}
