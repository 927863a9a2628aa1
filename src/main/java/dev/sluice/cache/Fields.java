package dev.sluice.cache;

import io.netty.handler.codec.DateFormatter;
import io.netty.util.AsciiString;
import io.vertx.core.MultiMap;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The header fields that a cache reads, and their syntax. The names carry their hashes, for the sake of hits. */
final class Fields {
    static final AsciiString AGE = AsciiString.cached("Age");
    static final AsciiString AUTHORIZATION = AsciiString.cached("Authorization");
    static final AsciiString CACHE_CONTROL = AsciiString.cached("Cache-Control");
    static final AsciiString CACHE_STATUS = AsciiString.cached("Cache-Status");
    static final AsciiString CONTENT_ENCODING = AsciiString.cached("Content-Encoding");
    static final AsciiString CONTENT_LENGTH = AsciiString.cached("Content-Length");
    static final AsciiString DATE = AsciiString.cached("Date");
    static final AsciiString ETAG = AsciiString.cached("ETag");
    static final AsciiString IF_MATCH = AsciiString.cached("If-Match");
    static final AsciiString IF_MODIFIED_SINCE = AsciiString.cached("If-Modified-Since");
    static final AsciiString IF_NONE_MATCH = AsciiString.cached("If-None-Match");
    static final AsciiString IF_UNMODIFIED_SINCE = AsciiString.cached("If-Unmodified-Since");
    static final AsciiString LAST_MODIFIED = AsciiString.cached("Last-Modified");
    static final AsciiString PRAGMA = AsciiString.cached("Pragma");
    static final AsciiString RANGE = AsciiString.cached("Range");

    /** The 2^31 seconds at which RFC 9111 caps every length of time. */
    static final long FOREVER = (1L << 31) * 1000;

    static final long NO_DATE = Long.MIN_VALUE;

    private Fields() {}

    /** The members of a list, over all its lines. A comma within quotes does not end one. */
    static List<String> members(MultiMap headers, CharSequence name) {
        List<String> members = new ArrayList<>();
        for (String line : headers.getAll(name)) {
            boolean quoted = false;
            int start = 0;
            for (int i = 0; i < line.length(); i++) {
                char c = line.charAt(i);
                if (c == '"' && (i == 0 || line.charAt(i - 1) != '\\')) {
                    quoted = !quoted;
                } else if (c == ',' && !quoted) {
                    members.add(line.substring(start, i).strip());
                    start = i + 1;
                }
            }
            members.add(line.substring(start).strip());
        }
        members.removeIf(String::isEmpty);
        return members;
    }

    /** Whole seconds as milliseconds; 0 for anything but digits. */
    static long deltaMillis(String seconds) {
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
    static long date(@Nullable String text) {
        Date date = text == null ? null : DateFormatter.parseHttpDate(text);
        return date == null ? NO_DATE : date.toInstant().toEpochMilli();
    }

    static String dateText(long epochMillis) {
        return DateFormatter.format(Date.from(Instant.ofEpochMilli(epochMillis)));
    }

    /** The weak comparison of two entity tags. */
    static boolean sameTag(String one, @Nullable String other) {
        return other != null && opaque(one).equals(opaque(other));
    }

    static MultiMap copy(MultiMap headers) {
        return MultiMap.caseInsensitiveMultiMap().addAll(headers);
    }

    private static String opaque(String tag) {
        return tag.startsWith("W/") ? tag.substring(2) : tag;
    }
}
