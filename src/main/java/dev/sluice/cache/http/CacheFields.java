package dev.sluice.cache.http;

import dev.sluice.policy.syntax.HeaderSyntax;
import dev.sluice.transport.netty.HttpDates;
import io.vertx.core.MultiMap;
import io.vertx.core.http.HttpHeaders;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The header fields that a cache reads, and their syntax. The names have precomputed hashes, which speeds up hits. */
public final class CacheFields {
    public static final CharSequence AGE = HttpHeaders.createOptimized("Age");
    static final CharSequence AUTHORIZATION = HttpHeaders.createOptimized("Authorization");
    static final CharSequence CACHE_CONTROL = HttpHeaders.createOptimized("Cache-Control");
    static final CharSequence CACHE_STATUS = HttpHeaders.createOptimized("Cache-Status");
    public static final CharSequence CONTENT_ENCODING = HttpHeaders.createOptimized("Content-Encoding");
    public static final CharSequence CONTENT_LENGTH = HttpHeaders.createOptimized("Content-Length");
    public static final CharSequence DATE = HttpHeaders.createOptimized("Date");
    public static final CharSequence ETAG = HttpHeaders.createOptimized("ETag");
    public static final CharSequence IF_MATCH = HttpHeaders.createOptimized("If-Match");
    public static final CharSequence IF_MODIFIED_SINCE = HttpHeaders.createOptimized("If-Modified-Since");
    public static final CharSequence IF_NONE_MATCH = HttpHeaders.createOptimized("If-None-Match");
    public static final CharSequence IF_RANGE = HttpHeaders.createOptimized("If-Range");
    public static final CharSequence IF_UNMODIFIED_SINCE = HttpHeaders.createOptimized("If-Unmodified-Since");
    public static final CharSequence LAST_MODIFIED = HttpHeaders.createOptimized("Last-Modified");
    static final CharSequence PRAGMA = HttpHeaders.createOptimized("Pragma");
    public static final CharSequence RANGE = HttpHeaders.createOptimized("Range");

    /** The 2^31 seconds at which RFC 9111 caps every length of time. */
    static final long FOREVER = (1L << 31) * 1000;

    public static final long NO_DATE = Long.MIN_VALUE;

    private CacheFields() {}

    /** The members of a list, over all its lines. A comma within quotes does not end one. */
    public static List<String> members(MultiMap headers, CharSequence name) {
        List<String> members = elements(headers, name);
        members.removeIf(String::isEmpty);
        return members;
    }

    /** As {@link #members}, with the empty ones. */
    static List<String> elements(MultiMap headers, CharSequence name) {
        List<String> members = new ArrayList<>();
        for (String line : headers.getAll(name)) {
            members.addAll(HeaderSyntax.splitList(line));
        }
        return members;
    }

    /** Whole seconds as milliseconds; 0 for anything but digits. */
    public static long deltaMillis(String seconds) {
        long millis = 0;
        for (int i = 0; i < seconds.length(); i++) {
            char digit = seconds.charAt(i);
            if (digit < '0' || digit > '9') {
                return 0;
            }
            millis = Math.min(FOREVER, millis * 10 + (digit - '0') * 1000L);
        }
        return millis;
    }

    /** An HTTP date in any of its three forms as epoch milliseconds, or {@link #NO_DATE}. */
    public static long date(@Nullable String text) {
        Instant date = text == null ? null : HttpDates.parse(text);
        return date == null ? NO_DATE : date.toEpochMilli();
    }

    public static String dateText(long epochMillis) {
        return HttpDates.format(epochMillis);
    }

    /** The weak comparison of two entity tags. */
    public static boolean sameTag(String one, @Nullable String other) {
        return other != null && opaque(one).equals(opaque(other));
    }

    public static MultiMap copy(MultiMap headers) {
        return MultiMap.caseInsensitiveMultiMap().addAll(headers);
    }

    private static String opaque(String tag) {
        return tag.startsWith("W/") ? tag.substring(2) : tag;
    }
}
