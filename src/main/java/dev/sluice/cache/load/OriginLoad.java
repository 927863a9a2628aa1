package dev.sluice.cache.load;

import dev.sluice.cache.http.AnswerHead;
import dev.sluice.cache.http.CacheAnswers;
import dev.sluice.cache.http.CacheControl;
import dev.sluice.cache.http.CacheEntry;
import dev.sluice.cache.http.CacheFields;
import dev.sluice.cache.http.CacheRules;
import dev.sluice.cache.store.CacheKey;
import dev.sluice.cache.store.LocalEntry;
import dev.sluice.cache.store.PurgeVersion;
import dev.sluice.core.Answer;
import dev.sluice.core.Message;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.Stage;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import io.vertx.core.http.HttpMethod;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One request to the origin for an entry: it revalidates the held copy if there is one, and stores the answer. Runs on
 * the call's context.
 */
final class OriginLoad {
    private static final long UNCACHEABLE_MILLIS = 10_000;
    /** The error statuses which, like any success or redirect, mean that an old copy must no longer be served. */
    private static final Set<Integer> GONE = Set.of(401, 403, 404, 410);

    private final RouteCache cache;
    private final Stage origin;
    private final Call call;
    private final Message request;
    private final CacheKey key;
    private final PurgeVersion version;
    private @Nullable LocalEntry held;
    private long sentAt;

    OriginLoad(
            RouteCache cache, Stage origin, Call call, CacheKey key, @Nullable LocalEntry held, PurgeVersion version) {
        this.cache = cache;
        this.origin = origin;
        this.call = call;
        this.request = call.message();
        this.key = key;
        this.held = held;
        this.version = version;
    }

    /** Never fails. With {@code passThrough}, the caller's conditional headers are sent; otherwise the cache's own. */
    Future<LoadOutcome> run(boolean passThrough) {
        Future<LoadOutcome> outcome = request.method().equals(HttpMethod.HEAD)
                ? send(request).map(this::onHeadAnswer)
                : send(passThrough ? request : withValidators()).compose(answer -> onAnswer(answer, passThrough));
        return outcome.otherwise(LoadOutcome.Failed::new);
    }

    private Message withValidators() {
        LocalEntry old = held;
        boolean validates = old != null && old.entry.head().hasValidator;
        if (!validates && !CacheAnswers.conditional(request.headers())) {
            return request;
        }
        MultiMap headers = CacheFields.copy(request.headers())
                .remove(CacheFields.IF_NONE_MATCH)
                .remove(CacheFields.IF_MODIFIED_SINCE);
        if (old != null) {
            MultiMap stored = old.entry.head().headers();
            Optional.ofNullable(stored.get(CacheFields.ETAG))
                    .ifPresent(tag -> headers.set(CacheFields.IF_NONE_MATCH, tag));
            Optional.ofNullable(stored.get(CacheFields.LAST_MODIFIED))
                    .ifPresent(date -> headers.set(CacheFields.IF_MODIFIED_SINCE, date));
        }
        return request.withHeaders(headers);
    }

    private Future<Answer> send(Message message) {
        sentAt = cache.clock().millis();

        Promise<Answer> answer = Promise.promise();
        Uni.createFrom()
                .deferred(() -> origin.call(call.withMessage(message)))
                .subscribe()
                .with(answer::complete, answer::fail);
        // Time in a queue does not count as the answer's age.
        return answer.future()
                .onSuccess(ignored -> sentAt = Math.max(sentAt, call.trace().lastWriteAt()));
    }

    private Future<LoadOutcome> onAnswer(Answer answer, boolean passThrough) {
        long now = cache.clock().millis();
        LocalEntry old = held;
        if (answer.status() == 304 && !passThrough && old != null && old.entry.head().hasValidator) {
            return revalidated(old, answer, now);
        }
        // A throttled answer is not the resource, so it neither replaces nor drops the held copy.
        return cache.isThrottled(answer)
                .compose(throttled -> throttled
                        ? Future.succeededFuture(new LoadOutcome.PassedThrough(answer))
                        : storeIfAllowed(answer, now));
    }

    private Future<LoadOutcome> storeIfAllowed(Answer answer, long now) {
        MultiMap headers = cache.dated(answer.headers());
        AnswerHead head = new AnswerHead(answer.status(), answer.reason(), headers);
        if (!cache.rules().storable(request.headers(), head) && !cache.rules().shareable(request.headers(), head)) {
            return Future.succeededFuture(pass(answer));
        }
        return cache.body(answer).map(body -> {
            if (body == null) {
                return pass(answer);
            }
            answer.body().discard();
            CacheEntry entry = cache.entry(request, answer.status(), answer.reason(), headers, body, now - sentAt);
            return keep(entry, answer.status(), now);
        });
    }

    /** RFC 9111, section 4.3.4: a 304 freshens the stored answer, unless it names another version. */
    private Future<LoadOutcome> revalidated(LocalEntry old, Answer answer, long now) {
        answer.body().discard();
        MultiMap headers = old.entry.head().headers();
        String tag = answer.headers().get(CacheFields.ETAG);
        if (tag != null
                && headers.contains(CacheFields.ETAG)
                && !CacheFields.sameTag(tag, headers.get(CacheFields.ETAG))) {
            cache.store().drop(old);
            held = null;
            return run(false);
        }
        return Future.succeededFuture(keep(freshened(old, answer, now), 304, now));
    }

    /** RFC 9111, section 3.2: newer headers replace the stored ones, but for those that the stored body depends on. */
    private CacheEntry freshened(LocalEntry old, Answer answer, long now) {
        AnswerHead head = old.entry.head();
        MultiMap headers = head.headers();
        MultiMap updates = cache.dated(answer.headers())
                .remove(CacheFields.CONTENT_LENGTH)
                .remove(CacheFields.CONTENT_ENCODING)
                .remove("Content-Range");
        updates.names().forEach(headers::remove);
        headers.remove(CacheFields.AGE).addAll(updates);
        return cache.entry(request, head.status, head.reason, headers, old.entry.body(), now - sentAt);
    }

    private LoadOutcome keep(CacheEntry entry, int forwarded, long now) {
        LocalEntry copy = cache.copy(request, entry, now, version);
        LocalEntry old = held;
        boolean displacesBetter = CacheRules.isError(forwarded)
                && old != null
                && cache.rules().usableOnError(old, CacheControl.NONE, now);
        if (displacesBetter || !cache.storable(request, entry)) {
            boolean shareable = cache.rules().shareable(request.headers(), entry.head());
            supersede(entry.head().status, shareable);
            return new LoadOutcome.Loaded(copy, forwarded, false, shareable);
        }
        cache.save(request, copy, call.context());
        return new LoadOutcome.Loaded(
                copy, forwarded, cache.memory().current(copy), cache.rules().reusable(entry));
    }

    private LoadOutcome pass(Answer answer) {
        supersede(answer.status(), false);
        return new LoadOutcome.PassedThrough(answer);
    }

    private void supersede(int status, boolean shareable) {
        if (status == 304 || (status >= 400 && !GONE.contains(status))) {
            return;
        }
        if (held != null) {
            cache.store().drop(held);
        }
        if (!shareable) {
            cache.memory().markUncacheable(key, cache.clock().millis() + UNCACHEABLE_MILLIS);
        }
    }

    /** RFC 9111, section 4.3.5: a HEAD answer that describes the stored body freshens it, and any other removes it. */
    private LoadOutcome onHeadAnswer(Answer answer) {
        LocalEntry old = held;
        if (old != null && answer.status() == 200 && describesBodyOf(old, answer)) {
            long now = cache.clock().millis();
            keep(freshened(old, answer, now), 200, now);
        } else if (old != null && (answer.status() == 200 || GONE.contains(answer.status()))) {
            cache.store().drop(old);
        }
        return new LoadOutcome.PassedThrough(answer);
    }

    private static boolean describesBodyOf(LocalEntry old, Answer head) {
        MultiMap stored = old.entry.head().headers();
        return old.entry.head().status == 200
                && Stream.of(CacheFields.ETAG, CacheFields.LAST_MODIFIED, CacheFields.CONTENT_LENGTH)
                        .allMatch(name -> !head.headers().contains(name)
                                || head.headers().get(name).equals(stored.get(name)));
    }
}
