package dev.sluice.limit;

import dev.sluice.limit.Ledger.Span;
import dev.sluice.redis.Keys;
import dev.sluice.redis.Link;
import dev.sluice.redis.Script;
import dev.sluice.redis.Unsettled;
import dev.sluice.seat.RedisSeatStore;
import io.vertx.core.Future;
import io.vertx.core.json.JsonArray;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import java.util.ArrayList;
import java.util.List;

/** Speaks to {@code slot-grant.lua} and {@code slot-merge.lua}. */
final class RedisLedger implements Ledger {
    private static final Script GRANT = Script.load("seat-clock", "slot-log", "slot-grant");
    private static final Script MERGE = Script.load("seat-clock", "slot-log", "slot-merge");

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
        JsonArray wanted = new JsonArray();
        for (Log log : request.logs()) {
            keys.add(logs + log.key());
            wanted.add(write(log));
        }
        JsonArray asks = new JsonArray();
        request.asks().forEach(ask -> asks.add(List.of(ask.cost(), ask.count(), ask.high(), ask.logs())));
        Places held = request.places();
        JsonArray argument = JsonArray.of(
                request.epoch(),
                Long.toString(request.version()),
                request.slack(),
                held == null ? List.of() : List.of(held.owner(), held.most(), held.held(), held.holdFor()),
                wanted,
                asks);
        return link.eval(GRANT, keys, List.of(argument.encode())).map(RedisLedger::read);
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

    private static JsonArray write(Log log) {
        JsonArray spans = new JsonArray();
        for (Span span : log.spans()) {
            spans.add(List.of(span.window(), span.since(), span.until(), span.allowed(), span.allowedOthers()));
        }
        JsonArray settles = new JsonArray();
        log.settles()
                .forEach(settle ->
                        settles.add(settle.stamp()).add(settle.count()).add(settle.age()));
        return JsonArray.of(log.keep(), log.spreadMicros(), spans, settles);
    }

    private static Reply read(Response response) {
        if (response.size() == 0) {
            throw new Unsettled();
        }
        List<Grant> grants = new ArrayList<>();
        for (Response grant : response.get(1)) {
            grants.add(new Grant(
                    grant.get(0).toInteger(),
                    grant.get(1).toInteger(),
                    grant.get(2).toInteger(),
                    grant.get(3).toLong(),
                    grant.get(4).toLong()));
        }
        List<Reading> readings = new ArrayList<>();
        for (Response reading : response.get(2)) {
            readings.add(new Reading(reading.get(0).toLong(), reading.get(1).toLong(), numbers(reading, 2)));
        }
        return new Reply(response.get(0).toLong(), grants, readings, numbers(response.get(3), 0));
    }

    private static List<Long> numbers(Response array, int from) {
        List<Long> numbers = new ArrayList<>();
        for (int i = from; i < array.size(); i++) {
            numbers.add(array.get(i).toLong());
        }
        return numbers;
    }
}
