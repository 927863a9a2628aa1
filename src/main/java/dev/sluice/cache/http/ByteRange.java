package dev.sluice.cache.http;

import dev.sluice.core.Answer;
import dev.sluice.core.Body;
import dev.sluice.core.Message;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One range of bytes that a request asks for (RFC 9110, section 14.1.2).
 *
 * @param first negative for the last {@code -first} bytes
 * @param last {@code Long.MAX_VALUE} for all that follow
 */
public record ByteRange(long first, long last) {
    private static final Pattern ONE =
            Pattern.compile("(?i)bytes=[ \\t]*(?:(\\d{1,18})-(\\d{1,18})?|-(0*[1-9]\\d{0,17}))");

    /** Nothing unless the request is a GET for exactly one well-formed range. Any other is the origin's to judge. */
    public static Optional<ByteRange> of(Message request) {
        List<String> lines = request.headers().getAll(CacheFields.RANGE);
        Matcher range = lines.size() == 1 && request.method().equals(HttpMethod.GET)
                ? ONE.matcher(lines.get(0).strip())
                : null;
        if (range == null || !range.matches()) {
            return Optional.empty();
        }
        long first = range.group(3) == null ? Long.parseLong(range.group(1)) : -Long.parseLong(range.group(3));
        long last = range.group(2) == null ? Long.MAX_VALUE : Long.parseLong(range.group(2));
        return last < first ? Optional.empty() : Optional.of(new ByteRange(first, last));
    }

    /** The part of a whole 200, or all of it if the request's {@code If-Range} names another version. */
    Answer select(MultiMap request, Answer whole, Buffer body) {
        MultiMap headers = whole.headers();
        if (body.length() == 0 || !isSameVersion(request.get(CacheFields.IF_RANGE), headers)) {
            return whole;
        }
        long from = first < 0 ? Math.max(0, body.length() + first) : first;
        if (from >= body.length()) {
            MultiMap unsatisfiable = MultiMap.caseInsensitiveMultiMap()
                    .add("Content-Range", "bytes */" + body.length())
                    .add(CacheFields.CACHE_STATUS, List.<CharSequence>copyOf(headers.getAll(CacheFields.CACHE_STATUS)));
            return new Answer(416, null, unsatisfiable, Body.of(Buffer.buffer(0)));
        }
        long to = Math.min(last, body.length() - 1L);
        headers.set("Content-Range", "bytes " + from + "-" + to + "/" + body.length())
                .set(CacheFields.CONTENT_LENGTH, Long.toString(to - from + 1));
        return new Answer(206, null, headers, Body.of(body.slice((int) from, (int) to + 1)));
    }

    /** Parts of two versions must never be joined, so only a strong validator counts. */
    private static boolean isSameVersion(@Nullable String ifRange, MultiMap stored) {
        if (ifRange == null || ifRange.startsWith("W/")) {
            return ifRange == null;
        }
        if (ifRange.startsWith("\"")) {
            return ifRange.equals(stored.get(CacheFields.ETAG));
        }
        // A date is strong only if nothing could have changed again within the same second.
        return ifRange.equals(stored.get(CacheFields.LAST_MODIFIED))
                && CacheFields.date(ifRange) < CacheFields.date(stored.get(CacheFields.DATE));
    }
}
