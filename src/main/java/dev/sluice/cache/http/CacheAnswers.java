package dev.sluice.cache.http;

import dev.sluice.core.Answer;
import dev.sluice.core.Body;
import dev.sluice.core.Message;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Makes the answers of a cached route, with their {@code Age} and {@code Cache-Status} (RFC 9211). */
public final class CacheAnswers {
    private static final Body EMPTY = Body.of(Buffer.buffer(0));
    /** What describes a body, and so has no place in a 304. */
    private static final List<String> OF_THE_BODY =
            List.of("Content-Length", "Content-Type", "Content-Encoding", "Content-Language");

    private CacheAnswers() {}

    /** A stored answer that the origin did not send for this request. */
    public static Answer cached(Message request, StoredAnswer copy, long now, String cacheStatus) {
        AnswerHead head = copy.entry.head();
        MultiMap headers = head.headers();
        headers.set(CacheFields.AGE, Long.toString(Math.min(CacheFields.FOREVER, copy.age(now)) / 1000));
        Answer whole = finish(request, head.status, head.reason, headers, copy.body, cacheStatus);
        return whole.status() == 200 && request.headers().contains(CacheFields.RANGE)
                ? ByteRange.of(request)
                        .map(range -> range.select(request.headers(), whole, copy.entry.body()))
                        .orElse(whole)
                : whole;
    }

    /** An answer that has just come from the origin, whose own {@code Age}, if it sent one, stays. */
    public static Answer loaded(Message request, StoredAnswer copy, String cacheStatus) {
        AnswerHead head = copy.entry.head();
        return finish(request, head.status, head.reason, head.headers(), copy.body, cacheStatus);
    }

    public static Answer passed(Message request, Answer answer, String cacheStatus) {
        return finish(request, answer.status(), answer.reason(), answer.headers(), answer.body(), cacheStatus);
    }

    public static Answer withCacheStatus(Answer answer, String cacheStatus) {
        answer.headers().add(CacheFields.CACHE_STATUS, cacheStatus);
        return answer;
    }

    /** The {@code ttl} parameter, which is negative from the first moment of staleness. */
    public static long ttl(long staleness) {
        return staleness < 0 ? -staleness / 1000 : -1 - staleness / 1000;
    }

    public static boolean conditional(MultiMap request) {
        return request.contains(CacheFields.IF_NONE_MATCH) || request.contains(CacheFields.IF_MODIFIED_SINCE);
    }

    private static Answer finish(
            Message request, int status, @Nullable String reason, MultiMap headers, Body body, String cacheStatus) {
        headers.add(CacheFields.CACHE_STATUS, cacheStatus);
        if (status / 100 == 2 && conditional(request.headers()) && notModified(request.headers(), headers)) {
            body.discard();
            OF_THE_BODY.forEach(headers::remove);
            return new Answer(304, null, headers, EMPTY);
        }
        if (request.method().equals(HttpMethod.HEAD) && body.whole() != null) {
            body.discard();
            return new Answer(status, reason, headers, EMPTY);
        }
        return new Answer(status, reason, headers, body);
    }

    /** RFC 9111, section 4.3.2. */
    private static boolean notModified(MultiMap request, MultiMap answer) {
        if (request.contains(CacheFields.IF_NONE_MATCH)) {
            String tag = answer.get(CacheFields.ETAG);
            return CacheFields.members(request, CacheFields.IF_NONE_MATCH).stream()
                    .anyMatch(known -> known.equals("*") || CacheFields.sameTag(known, tag));
        }
        // A date that is malformed or repeated is no condition at all.
        List<String> dates = request.getAll(CacheFields.IF_MODIFIED_SINCE);
        Optional<Instant> since = dates.size() == 1 ? StrictHttpDate.parse(dates.get(0)) : Optional.empty();
        long modified = CacheFields.date(
                answer.get(answer.contains(CacheFields.LAST_MODIFIED) ? CacheFields.LAST_MODIFIED : CacheFields.DATE));
        return modified != CacheFields.NO_DATE
                && since.isPresent()
                && modified <= since.get().toEpochMilli();
    }
}
