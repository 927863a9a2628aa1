package dev.sluice.ratelimit.ledger;

import dev.sluice.cluster.roster.RedisRosterStore;
import dev.sluice.cluster.roster.Roster;
import dev.sluice.redis.LuaScript;
import dev.sluice.redis.RedisKeys;
import dev.sluice.redis.RedisLink;
import dev.sluice.redis.RedisNotReady;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonArray;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** The ledger that all replicas share. It encodes requests for {@code slot-grant.lua} and {@code slot-merge.lua}. */
public final class RedisLedger implements SlotLedger {
    private static final LuaScript GRANT = LuaScript.load("seat-clock", "slot-log", "slot-index", "slot-grant");
    private static final LuaScript MERGE = LuaScript.load("seat-clock", "slot-log", "slot-index", "slot-merge");
    private static final Concurrency NO_CONCURRENCY = new Concurrency(0, 0, 0);
    private static final int USUAL_REQUEST = 256;

    private final RedisLink link;
    private final String seats;
    private final String index;
    private final String inFlight;
    private final String queues;
    private final String logs;

    public RedisLedger(RedisLink link, String upstream) {
        this.link = link;
        seats = RedisRosterStore.key(upstream);
        index = RedisKeys.of(upstream, "slot-index");
        inFlight = RedisKeys.of(upstream, "places");
        queues = RedisKeys.of(upstream, "queues");
        logs = RedisKeys.of(upstream, "slots:");
    }

    @Override
    public Future<Reply> grant(Request request) {
        List<String> keys = new ArrayList<>(List.of(seats, index, inFlight, queues));
        request.logs().forEach(log -> keys.add(logs + log.key()));
        Concurrency limit = Objects.requireNonNullElse(request.concurrency(), NO_CONCURRENCY);
        Buffer numbers = Buffer.buffer(USUAL_REQUEST);
        write(
                numbers,
                request.slack(),
                request.asks().size(),
                limit.most(),
                limit.inFlight(),
                limit.holdFor(),
                Roster.LEASE);
        request.logs().forEach(log -> write(numbers, log));
        request.asks().forEach(ask -> write(numbers, ask));
        List<Object> arguments =
                new ArrayList<>(List.of(request.epoch(), request.version(), request.replica(), numbers));
        if (request.queueReport() != null) {
            arguments.add(request.queueReport());
        }
        return link.eval(GRANT, keys, arguments).map(reply -> read(ByteBuffer.wrap(reply.toBytes()), request));
    }

    @Override
    public Future<Void> merge(String epoch, List<History> histories) {
        List<String> keys = new ArrayList<>(List.of(seats, index));
        JsonArray written = new JsonArray();
        for (History history : histories) {
            keys.add(logs + history.key());
            JsonArray newest = new JsonArray();
            history.newest().forEach(batch -> newest.add(batch.age()).add(batch.count()));
            written.add(JsonArray.of(history.keep(), history.source(), history.total(), newest));
        }
        return link.eval(MERGE, keys, List.of(JsonArray.of(epoch, written).encode()))
                .compose(done ->
                        done.toLong() == 1 ? Future.succeededFuture() : Future.failedFuture(new RedisNotReady()));
    }

    /** Logs expire, and Redis's memory is its operator's to bound. */
    @Override
    public boolean hasRoomFor(String key) {
        return true;
    }

    private static void write(Buffer out, Log log) {
        write(
                out,
                log.keep(),
                log.spreadMicros(),
                log.settles().size(),
                log.spans().size());
        for (Settle settle : log.settles()) {
            write(out, settle.stamp(), settle.count(), settle.age());
        }
        for (Span span : log.spans()) {
            write(out, span.window(), span.since(), span.until(), span.allowed(), span.allowedOthers());
        }
    }

    private static void write(Buffer out, Ask ask) {
        write(
                out,
                ask.count(),
                ask.high() ? 1 : 0,
                ask.callsAhead(),
                ask.charges().size());
        ask.charges().forEach(charge -> write(out, charge.log(), charge.cost(), charge.ahead()));
    }

    private static void write(Buffer out, long... numbers) {
        for (long number : numbers) {
            out.appendDouble((double) number);
        }
    }

    private static Reply read(ByteBuffer in, Request request) {
        if (!in.hasRemaining()) {
            throw new RedisNotReady();
        }
        long stamp = next(in);
        List<Grant> grants = new ArrayList<>();
        for (int i = 0; i < request.asks().size(); i++) {
            grants.add(new Grant((int) next(in), (int) next(in), (int) next(in), next(in), next(in)));
        }
        List<Reading> readings = new ArrayList<>();
        for (Log log : request.logs()) {
            readings.add(new Reading(next(in), next(in), next(in, log.spans().size())));
        }
        List<Long> othersInFlight = next(in, (int) next(in));
        List<Buffer> reports = new ArrayList<>();
        while (in.hasRemaining()) {
            byte[] report = new byte[(int) next(in)];
            in.get(report);
            reports.add(Buffer.buffer(report));
        }
        return new Reply(stamp, grants, readings, othersInFlight, reports);
    }

    private static List<Long> next(ByteBuffer in, int count) {
        List<Long> numbers = new ArrayList<>(count);
        for (int i = 0; i < count; i++) {
            numbers.add(next(in));
        }
        return numbers;
    }

    private static long next(ByteBuffer in) {
        return (long) in.getDouble();
    }
}
