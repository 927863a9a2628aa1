package dev.sluice.cache;

import dev.sluice.call.Answer;
import dev.sluice.call.Call;
import dev.sluice.call.Message;
import dev.sluice.call.Stage;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import io.vertx.core.http.HttpMethod;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One trip to the origin for an entry, on the call's context: asks, revalidates what is held, and stores. */
final class Load {
    private static final long UNCACHEABLE_MILLIS = 10_000;
    /** Beside the successes and redirects, the statuses which say that an old copy is no longer the answer. */
    private static final Set<Integer> GONE = Set.of(401, 403, 404, 410);

    private final Shelf shelf;
    private final Stage origin;
    private final Call call;
    private final Message request;
    private final Key key;
    private final Ticket ticket;
    private @Nullable Copy held;
    private long sentAt;

    Load(Shelf shelf, Stage origin, Call call, Key key, @Nullable Copy held, Ticket ticket) {
        this.shelf = shelf;
        this.origin = origin;
        this.call = call;
        this.request = call.message();
        this.key = key;
        this.held = held;
        this.ticket = ticket;
    }

    /** Never fails. {@code verbatim} keeps the caller's own conditions, which else give way to the cache's. */
    Future<Outcome> run(boolean verbatim) {
        Future<Outcome> outcome = request.method().equals(HttpMethod.HEAD)
                ? send(request).map(this::headCame)
                : send(verbatim ? request : conditioned()).compose(answer -> came(answer, verbatim));
        return outcome.otherwise(Outcome.Failed::new);
    }

    private Message conditioned() {
        Copy old = held;
        boolean validates = old != null && old.entry.head().hasValidator;
        if (!validates && !Replies.conditional(request.headers())) {
            return request;
        }
        MultiMap headers =
                Fields.copy(request.headers()).remove(Fields.IF_NONE_MATCH).remove(Fields.IF_MODIFIED_SINCE);
        if (old != null) {
            MultiMap stored = old.entry.head().headers();
            Optional.ofNullable(stored.get(Fields.ETAG)).ifPresent(tag -> headers.set(Fields.IF_NONE_MATCH, tag));
            Optional.ofNullable(stored.get(Fields.LAST_MODIFIED))
                    .ifPresent(date -> headers.set(Fields.IF_MODIFIED_SINCE, date));
        }
        return new Message(
                request.method(), request.target(), headers, request.body(), request.caller(), request.variables());
    }

    private Future<Answer> send(Message message) {
        sentAt = shelf.clock().millis();
        // A permit is spent at the write, so time in a queue does not count as the answer's age.
        Call timed = call.withMessage(message).needing(() -> {
            sentAt = shelf.clock().millis();
            return true;
        });
        Promise<Answer> answer = Promise.promise();
        Uni.createFrom().deferred(() -> origin.call(timed)).subscribe().with(answer::complete, answer::fail);
        return answer.future();
    }

    private Future<Outcome> came(Answer answer, boolean verbatim) {
        long now = shelf.clock().millis();
        Copy old = held;
        if (answer.status() == 304 && !verbatim && old != null && old.entry.head().hasValidator) {
            return confirmed(old, answer, now);
        }
        MultiMap headers = shelf.dated(answer.headers());
        Head head = new Head(answer.status(), answer.reason(), headers);
        if (!shelf.rules().storable(request.headers(), head) && !shelf.rules().shareable(request.headers(), head)) {
            return Future.succeededFuture(pass(answer));
        }
        return shelf.body(answer).map(body -> {
            if (body == null) {
                return pass(answer);
            }
            answer.body().discard();
            Entry entry = shelf.entry(request, answer.status(), answer.reason(), headers, body, now - sentAt);
            return keep(entry, answer.status(), now);
        });
    }

    /** RFC 9111, section 4.3.4: the 304's headers replace the stored ones, but for those that the body depends on. */
    private Future<Outcome> confirmed(Copy old, Answer answer, long now) {
        answer.body().discard();
        Head head = old.entry.head();
        MultiMap headers = head.headers();
        String tag = answer.headers().get(Fields.ETAG);
        if (tag != null && headers.contains(Fields.ETAG) && !Fields.sameTag(tag, headers.get(Fields.ETAG))) {
            shelf.store().drop(old);
            held = null;
            return run(false);
        }
        MultiMap news =
                shelf.dated(answer.headers()).remove(Fields.CONTENT_LENGTH).remove(Fields.CONTENT_ENCODING);
        news.names().forEach(headers::remove);
        headers.remove(Fields.AGE).addAll(news);
        Entry entry = shelf.entry(request, head.status, head.reason, headers, old.entry.body(), now - sentAt);
        return Future.succeededFuture(keep(entry, 304, now));
    }

    private Outcome keep(Entry entry, int forwarded, long now) {
        Copy copy = shelf.copy(request, entry, now, ticket);
        Copy old = held;
        boolean displacesBetter =
                Rules.isError(forwarded) && old != null && shelf.rules().usableOnError(old, Directives.NONE, now);
        if (displacesBetter || !shelf.storable(request, entry)) {
            boolean shareable = shelf.rules().shareable(request.headers(), entry.head());
            supersede(entry.head().status, shareable);
            return new Outcome.Loaded(copy, forwarded, false, shareable);
        }
        shelf.save(request, copy, call.context());
        return new Outcome.Loaded(
                copy, forwarded, shelf.memory().current(copy), shelf.rules().reusable(entry));
    }

    private Outcome pass(Answer answer) {
        supersede(answer.status(), false);
        return new Outcome.Passed(answer);
    }

    private void supersede(int status, boolean shareable) {
        if (status == 304 || (status >= 400 && !GONE.contains(status))) {
            return;
        }
        if (held != null) {
            shelf.store().drop(held);
        }
        if (!shareable) {
            shelf.memory().markUncacheable(key, shelf.clock().millis() + UNCACHEABLE_MILLIS);
        }
    }

    /** RFC 9111, section 4.3.5: a HEAD that describes another body ends the stored one. */
    private Outcome headCame(Answer answer) {
        Copy old = held;
        if (old != null && answer.status() == 200) {
            MultiMap stored = old.entry.head().headers();
            if (Stream.of(Fields.ETAG, Fields.LAST_MODIFIED, Fields.CONTENT_LENGTH)
                    .anyMatch(name -> answer.headers().contains(name)
                            && !answer.headers().get(name).equals(stored.get(name)))) {
                shelf.store().drop(old);
            }
        }
        return new Outcome.Passed(answer);
    }
}
