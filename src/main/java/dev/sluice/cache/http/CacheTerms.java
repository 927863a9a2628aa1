package dev.sluice.cache.http;

import io.vertx.core.MultiMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What an answer allows a cache to do with it.
 *
 * @param lifetime how long it is fresh in milliseconds, or {@link CacheControl#ABSENT}
 */
record CacheTerms(CacheControl directives, long lifetime) {
    private static final String ITEM =
            "(?:-?\\d{1,15}(?:\\.\\d{1,3})?|\"(?:[ !#-\\[\\]-~]|\\\\[\"\\\\])*+\"|[A-Za-z*][\\w!#$%&'*+.^`|~:/-]*+|:[\\w+/=]*+:|\\?[01])";
    private static final String KEY = "[a-z*][a-z0-9_.*-]*+";

    /** A member of an RFC 8941 dictionary: its key, its value if it has one, and parameters. */
    private static final Pattern MEMBER =
            Pattern.compile("(" + KEY + ")(?:=(" + ITEM + "|\\([^)]*+\\)))?(?:; *+" + KEY + "(?:=" + ITEM + ")?)*+");

    private static final Set<String> OF_SECONDS =
            Set.of("max-age", "s-maxage", "stale-while-revalidate", "stale-if-error");

    /** From {@code Cache-Control} and {@code Expires}. */
    static CacheTerms of(MultiMap headers) {
        CacheControl directives = headers.contains(CacheFields.CACHE_CONTROL)
                ? CacheControl.parse(CacheFields.members(headers, CacheFields.CACHE_CONTROL))
                : CacheControl.NONE;
        long stated = statedLifetime(directives);
        return new CacheTerms(
                directives,
                stated == CacheControl.ABSENT && headers.contains("Expires") ? untilExpires(headers) : stated);
    }

    /** From a targeted field (RFC 9213). One that is absent, empty or not a valid dictionary gives nothing. */
    static Optional<CacheTerms> ofTargeted(MultiMap headers, String field) {
        List<String> members = CacheFields.members(headers, field);
        Map<String, String> last = new HashMap<>();
        for (String member : members) {
            Matcher parts = MEMBER.matcher(member);
            if (!parts.matches()) {
                return Optional.empty();
            }
            last.put(parts.group(1), Objects.requireNonNullElse(parts.group(2), "?1"));
        }
        CacheControl directives = CacheControl.parse(last.entrySet().stream()
                .filter(each -> OF_SECONDS.contains(each.getKey())
                        ? each.getValue().matches("\\d+")
                        : !each.getValue().equals("?0"))
                .map(each -> each.getKey() + "=" + each.getValue())
                .toList());
        return members.isEmpty()
                ? Optional.empty()
                : Optional.of(new CacheTerms(directives, statedLifetime(directives)));
    }

    private static long statedLifetime(CacheControl directives) {
        if (directives.noCache()) {
            return 0;
        }
        // A private answer is stored only as a private cache would store it, and s-maxage is not meant for those.
        return directives.sharedMaxAge() != CacheControl.ABSENT && !directives.isPrivate()
                ? directives.sharedMaxAge()
                : directives.maxAge();
    }

    /** RFC 9111, sections 4.2.1 and 5.3: a malformed or repeated {@code Expires} is in the past. */
    private static long untilExpires(MultiMap headers) {
        List<String> lines = headers.getAll("Expires");
        long date = CacheFields.date(headers.get(CacheFields.DATE));
        if (lines.size() > 1 || date == CacheFields.NO_DATE) {
            return 0;
        }
        return StrictHttpDate.parse(lines.get(0))
                .map(expires -> Math.min(CacheFields.FOREVER, Math.max(0, expires.toEpochMilli() - date)))
                .orElse(0L);
    }
}
