package dev.sluice.cache.load;

import dev.sluice.cache.http.AnswerHead;
import dev.sluice.cache.http.CacheEntry;
import dev.sluice.cache.http.CacheFields;
import dev.sluice.cache.http.CacheRules;
import dev.sluice.cache.store.CacheKey;
import dev.sluice.cache.store.CacheStore;
import dev.sluice.cache.store.LocalEntry;
import dev.sluice.cache.store.MemoryCacheStore;
import dev.sluice.cache.store.PurgeVersion;
import dev.sluice.core.Answer;
import dev.sluice.core.Clock;
import dev.sluice.core.Message;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.policy.match.AnswerMatches;
import dev.sluice.policy.match.AnswerSample;
import dev.sluice.policy.model.CacheSettings;
import dev.sluice.policy.model.PauseRule;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** One route's view of the cache: its rules and keys, over the stores that all routes share. */
public record RouteCache(
        Clock clock,
        MemoryCacheStore memory,
        CacheStore store,
        CacheSettings settings,
        CacheRules rules,
        CacheKeyBuilder keys,
        AnswerMatches pauseOn) {
    /** With more tags than this an answer is not stored, since each costs Redis a lookup at every read. */
    private static final int MAX_PURGE_TAGS = 256;

    static RouteCache of(Clock clock, MemoryCacheStore memory, CacheStore store, Upstream upstream, Route route) {
        CacheSettings settings = Objects.requireNonNull(route.cache());
        return new RouteCache(
                clock,
                memory,
                store,
                settings,
                new CacheRules(settings),
                new CacheKeyBuilder(upstream, settings),
                new AnswerMatches(
                        upstream.pauseOn().stream().map(PauseRule::match).toList()));
    }

    /** Whether the answer matches {@code pause-on}. Such an answer says "slow down", whatever its status. */
    Future<Boolean> isThrottled(Answer answer) {
        return pauseOn.needsBody(answer.status(), answer.headers())
                ? AnswerSample.read(answer).map(pauseOn::matches)
                : Future.succeededFuture(!pauseOn.isEmpty() && pauseOn.matches(AnswerSample.of(answer)));
    }

    /** The answer's headers with a {@code Date}, which a cache must add if the origin did not. */
    public MultiMap dated(MultiMap answer) {
        MultiMap headers = CacheFields.copy(answer);
        if (CacheFields.date(headers.get(CacheFields.DATE)) == CacheFields.NO_DATE) {
            headers.set(CacheFields.DATE, CacheFields.dateText(clock.epochMillis()));
        }
        return headers;
    }

    /**
     * Reads the body, and gives it if it is small enough to store. Otherwise gives null, and the body can still be
     * piped.
     */
    public Future<@Nullable Buffer> body(Answer answer) {
        String length = answer.headers().get(CacheFields.CONTENT_LENGTH);
        String type = Objects.requireNonNullElse(answer.headers().get("Content-Type"), "");
        if ((length != null && (length.length() > 18 || Long.parseLong(length) > settings.maxEntry()))
                || type.toLowerCase(Locale.ROOT).startsWith("text/event-stream")) {
            return Future.succeededFuture();
        }
        return answer.body().readAhead(settings.maxEntry()).transform(read -> {
            boolean noMemory = read.cause() instanceof Refusal refusal && refusal.problem() == Problem.OVERLOADED;
            if (read.failed() && !noMemory) {
                return Future.failedFuture(read.cause());
            }
            Buffer whole = answer.body().whole();
            // Copying trims the buffer's spare capacity, which L1 would hold without counting it.
            return Future.succeededFuture(
                    whole == null || whole.length() > settings.maxEntry() ? null : Buffer.buffer(whole.getBytes()));
        });
    }

    /**
     * Makes the entry of an answer that has just arrived.
     *
     * @param headers {@link #dated}, and changed here
     * @param tookMillis from writing the request to the answer's head
     */
    public CacheEntry entry(
            Message request, int status, @Nullable String reason, MultiMap headers, Buffer body, long tookMillis) {
        if (status != 204) {
            headers.set(CacheFields.CONTENT_LENGTH, Integer.toString(body.length()));
        }
        // RFC 9111, section 4.2.3. Date is rounded down to whole seconds, and that rounding is not age.
        long apparent = clock.epochMillis() - CacheFields.date(headers.get(CacheFields.DATE)) - 999;
        List<String> ages = CacheFields.members(headers, CacheFields.AGE);
        long corrected = (ages.isEmpty() ? 0 : CacheFields.deltaMillis(ages.get(0))) + tookMillis;
        return new CacheEntry(
                new AnswerHead(status, reason, headers),
                body,
                Math.max(apparent, corrected),
                tookMillis,
                ThreadLocalRandom.current().nextDouble(),
                keys.purgeTags(request, headers));
    }

    public boolean storable(Message request, CacheEntry entry) {
        return entry.purgeTags().size() <= MAX_PURGE_TAGS
                && rules.storable(request.headers(), entry.head())
                && (pauseOn.isEmpty()
                        || !pauseOn.matches(new AnswerSample(
                                entry.head().status, entry.head().headers(), entry.body(), true)));
    }

    /** Makes this replica's copy of an entry, under the key of the variant that {@code request} selects. */
    public LocalEntry copy(Message request, CacheEntry entry, long fetchedAt, PurgeVersion began) {
        CacheKey key = keys.key(request).varied(entry.head().vary, request.headers());
        return new LocalEntry(
                key, entry, fetchedAt, began, new PurgeVersion(began.purges(), began.redisMicros(), fetchedAt));
    }

    public Future<Void> save(Message request, LocalEntry copy, Context context) {
        return store.save(keys.key(request), copy, rules.keepFor(copy.entry), context);
    }
}
