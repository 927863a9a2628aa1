package dev.sluice.cache;

import dev.sluice.call.Answer;
import dev.sluice.call.Clock;
import dev.sluice.call.Message;
import dev.sluice.call.Problem;
import dev.sluice.call.Refusal;
import dev.sluice.policy.Caching;
import dev.sluice.policy.Route;
import dev.sluice.policy.Upstream;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** One route's view of the cache: its rules and names, over the stores that all routes share. */
record Shelf(Clock clock, MemoryStore memory, Store store, Caching caching, Rules rules, Naming naming) {
    /** With more tags than this an answer is not stored, since each costs Redis a lookup at every read. */
    private static final int MAX_MARKS = 256;

    static Shelf of(Clock clock, MemoryStore memory, Store store, Upstream upstream, Route route) {
        Caching caching = Objects.requireNonNull(route.cache());
        return new Shelf(clock, memory, store, caching, new Rules(caching), new Naming(upstream, route, caching));
    }

    /** The answer's headers with a {@code Date}, which a cache must add if the origin did not. */
    MultiMap dated(MultiMap answer) {
        MultiMap headers = Fields.copy(answer);
        if (Fields.date(headers.get(Fields.DATE)) == Fields.NO_DATE) {
            headers.set(Fields.DATE, Fields.dateText(clock.epochMillis()));
        }
        return headers;
    }

    /** Reads the body, and gives it if there is room to keep it. Otherwise it can still be piped. */
    Future<@Nullable Buffer> body(Answer answer) {
        String length = answer.headers().get(Fields.CONTENT_LENGTH);
        String type = Objects.requireNonNullElse(answer.headers().get("Content-Type"), "");
        if ((length != null && (length.length() > 18 || Long.parseLong(length) > caching.maxEntry()))
                || type.toLowerCase(Locale.ROOT).startsWith("text/event-stream")) {
            return Future.succeededFuture();
        }
        return answer.body().readAhead(caching.maxEntry()).transform(read -> {
            boolean noMemory = read.cause() instanceof Refusal refusal && refusal.problem() == Problem.OVERLOADED;
            if (read.failed() && !noMemory) {
                return Future.failedFuture(read.cause());
            }
            Buffer whole = answer.body().whole();
            // A copy has no spare capacity, which L1 would hold and not count.
            return Future.succeededFuture(
                    whole == null || whole.length() > caching.maxEntry() ? null : Buffer.buffer(whole.getBytes()));
        });
    }

    /**
     * Makes the entry of an answer that has just arrived.
     *
     * @param headers {@link #dated}, and changed here
     * @param tookMillis from writing the request to the answer's head
     */
    Entry entry(Message request, int status, @Nullable String reason, MultiMap headers, Buffer body, long tookMillis) {
        if (status != 204) {
            headers.set(Fields.CONTENT_LENGTH, Integer.toString(body.length()));
        }
        // RFC 9111, section 4.2.3. Date is cut to whole seconds, which is not age.
        long apparent = clock.epochMillis() - Fields.date(headers.get(Fields.DATE)) - 999;
        List<String> ages = Fields.members(headers, Fields.AGE);
        long corrected = (ages.isEmpty() ? 0 : Fields.deltaMillis(ages.get(0))) + tookMillis;
        return new Entry(
                new Head(status, reason, headers),
                body,
                Math.max(apparent, corrected),
                tookMillis,
                ThreadLocalRandom.current().nextDouble(),
                naming.marks(request, headers));
    }

    boolean storable(Message request, Entry entry) {
        return entry.marks().size() <= MAX_MARKS && rules.storable(request.headers(), entry.head());
    }

    /** A copy under the key of its own variant. */
    Copy copy(Message request, Entry entry, long fetchedAt, Ticket began) {
        Key key = naming.key(request).varied(entry.head().vary, request.headers());
        return new Copy(key, entry, fetchedAt, began, new Ticket(began.purges(), began.stamp(), fetchedAt));
    }

    Future<Void> save(Message request, Copy copy, Context home) {
        return store.save(naming.key(request), copy, rules.keepFor(copy.entry), home);
    }
}
