package dev.sluice.limit;

import dev.sluice.redis.Keys;
import dev.sluice.redis.Link;
import dev.sluice.redis.Script;
import dev.sluice.redis.Unsettled;
import dev.sluice.seat.RedisSeatStore;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonArray;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.util.ArrayList;
import java.util.List;

/** Speaks to {@code slot-grant.lua} and {@code slot-merge.lua}. */
final class RedisLedger implements Ledger {
    private static final Script GRANT = Script.load("seat-clock", "slot-log", "slot-grant");
    private static final Script MERGE = Script.load("seat-clock", "slot-log", "slot-merge");
    private static final Places NO_PLACES = new Places("", 0, 0, 0);
    private static final int USUAL_REQUEST = 256;

    private final Link link;
    private final String seats;
    private final String places;
    private final String logs;

    RedisLedger(Link link, String upstream) {
        this.link = link;
        seats = RedisSeatStore.key(upstream);
        places = Keys.of(upstream, "places");
        logs = Keys.of(upstream, "slots:");
    }

    @Override
    public Future<Reply> grant(Request request) {
        List<String> keys = new ArrayList<>(List.of(seats, places));
        request.logs().forEach(log -> keys.add(logs + log.key()));
        Places held = request.places() == null ? NO_PLACES : request.places();
        Buffer numbers = Buffer.buffer(USUAL_REQUEST);
        write(numbers, request.slack(), request.asks().size(), held.most(), held.held(), held.holdFor());
        request.logs().forEach(log -> write(numbers, log));
        request.asks().forEach(ask -> write(numbers, ask));
        return link.eval(GRANT, keys, List.of(request.epoch(), request.version(), held.owner(), numbers))
                .map(reply -> read(ByteBuffer.wrap(reply.toBytes()).asDoubleBuffer(), request));
    }

    @Override
    public Future<Void> merge(String epoch, List<History> histories) {
        List<String> keys = new ArrayList<>(List.of(seats));
        JsonArray written = new JsonArray();
        for (History history : histories) {
            keys.add(logs + history.key());
            JsonArray newest = new JsonArray();
            history.newest().forEach(batch -> newest.add(batch.age()).add(batch.count()));
            written.add(JsonArray.of(history.keep(), history.source(), history.total(), newest));
        }
        return link.eval(MERGE, keys, List.of(JsonArray.of(epoch, written).encode()))
                .compose(done -> done.toLong() == 1 ? Future.succeededFuture() : Future.failedFuture(new Unsettled()));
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
        write(out, ask.cost(), ask.count(), ask.high() ? 1 : 0, ask.logs().size());
        ask.logs().forEach(index -> write(out, index));
    }

    private static void write(Buffer out, long... numbers) {
        for (long number : numbers) {
            out.appendDouble((double) number);
        }
    }

    private static Reply read(DoubleBuffer in, Request request) {
        if (!in.hasRemaining()) {
            throw new Unsettled();
        }
        long stamp = (long) in.get();
        List<Grant> grants = new ArrayList<>();
        for (int i = 0; i < request.asks().size(); i++) {
            grants.add(new Grant((int) in.get(), (int) in.get(), (int) in.get(), (long) in.get(), (long) in.get()));
        }
        List<Reading> readings = new ArrayList<>();
        for (Log log : request.logs()) {
            readings.add(new Reading(
                    (long) in.get(), (long) in.get(), read(in, log.spans().size())));
        }
        return new Reply(stamp, grants, readings, read(in, in.remaining()));
    }

    private static List<Long> read(DoubleBuffer in, int count) {
        List<Long> numbers = new ArrayList<>(count);
        for (int i = 0; i < count; i++) {
            numbers.add((long) in.get());
        }
        return numbers;
    }
}
