package dev.sluice.cache;

import dev.sluice.call.Answer;
import dev.sluice.call.Body;
import dev.sluice.call.Message;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes the answers of a cached route, with their {@code Age} and {@code Cache-Status} (RFC 9211). */
final class Replies {
    private static final Body EMPTY = Body.of(Buffer.buffer(0));
    /** What describes a body, and so has no place in a 304. */
    private static final List<String> OF_THE_BODY =
            List.of("Content-Length", "Content-Type", "Content-Encoding", "Content-Language");

    private Replies() {}

    /** A stored answer that the origin did not send for this request. */
    static Answer kept(Message request, Copy copy, long now, String cacheStatus) {
        Head head = copy.entry.head();
        MultiMap headers = head.headers();
        headers.set(Fields.AGE, Long.toString(Math.min(Fields.FOREVER, copy.age(now)) / 1000));
        return finish(request, head.status, head.reason, headers, copy.body, cacheStatus);
    }

    /** An answer that has just come from the origin, whose own {@code Age}, if it sent one, stays. */
    static Answer loaded(Message request, Copy copy, String cacheStatus) {
        Head head = copy.entry.head();
        return finish(request, head.status, head.reason, head.headers(), copy.body, cacheStatus);
    }

    static Answer passed(Message request, Answer answer, String cacheStatus) {
        return finish(request, answer.status(), answer.reason(), answer.headers(), answer.body(), cacheStatus);
    }

    static Answer marked(Answer answer, String cacheStatus) {
        answer.headers().add(Fields.CACHE_STATUS, cacheStatus);
        return answer;
    }

    /** The {@code ttl} parameter, which is negative from the first moment of staleness. */
    static long ttl(long staleness) {
        return staleness < 0 ? -staleness / 1000 : -1 - staleness / 1000;
    }

    static boolean conditional(MultiMap request) {
        return request.contains(Fields.IF_NONE_MATCH) || request.contains(Fields.IF_MODIFIED_SINCE);
    }

    private static Answer finish(
            Message request, int status, @Nullable String reason, MultiMap headers, Body body, String cacheStatus) {
        headers.add(Fields.CACHE_STATUS, cacheStatus);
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
        if (request.contains(Fields.IF_NONE_MATCH)) {
            String tag = answer.get(Fields.ETAG);
            return Fields.members(request, Fields.IF_NONE_MATCH).stream()
                    .anyMatch(known -> known.equals("*") || Fields.sameTag(known, tag));
        }
        long modified =
                Fields.date(answer.get(answer.contains(Fields.LAST_MODIFIED) ? Fields.LAST_MODIFIED : Fields.DATE));
        return modified != Fields.NO_DATE && modified <= Fields.date(request.get(Fields.IF_MODIFIED_SINCE));
    }
}
