package dev.sluice.idempotency.store;

import dev.sluice.cluster.Fleet;
import dev.sluice.core.Clock;
import dev.sluice.core.Loop;
import dev.sluice.idempotency.record.ClaimId;
import dev.sluice.idempotency.record.DuePlace;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.idempotency.record.RecordFacts;
import dev.sluice.idempotency.record.UsedKey;
import dev.sluice.idempotency.store.WriteBatches.PendingWrite;
import dev.sluice.idempotency.store.WriteBatches.WriteKind;
import dev.sluice.redis.LuaScript;
import dev.sluice.redis.RedisFull;
import dev.sluice.redis.RedisLink;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import io.vertx.redis.client.ResponseType;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One upstream's records in Redis: a hash for each, and sorted sets of the running, the unknown and the due ones. */
public final class RedisRecordStore implements RecordStore {
    private static final LuaScript SWAP = LuaScript.load("record-common", "record-swap");
    private static final LuaScript MERGE = LuaScript.load("record-common", "record-merge");
    private static final LuaScript RENEW = LuaScript.load("record-common", "record-renew");
    private static final LuaScript FIND = LuaScript.load("record-common", "record-find");
    private static final LuaScript POLL = LuaScript.load("record-common", "record-poll");

    /** A freed key is stored only to outlast a write-back of the claim that it ended. */
    private static final long FREE_MILLIS = 60_000;

    private static final int ORDER_DIGITS = 16;

    private final String upstream;
    private final Clock clock;
    private final RedisLink link;
    private final Fleet fleet;
    private final RecordKeys keys;
    private final WriteBatches writes;

    public RedisRecordStore(String upstream, Loop loop, RedisLink link, Fleet fleet) {
        this.upstream = upstream;
        this.clock = loop;
        this.link = link;
        this.fleet = fleet;
        this.keys = new RecordKeys(upstream);
        this.writes = new WriteBatches(loop, this::send);
    }

    @Override
    public long now() {
        return fleet.redisTime(upstream);
    }

    @Override
    public String epoch() {
        return fleet.epoch(upstream);
    }

    @Override
    public long deadlineMillis() {
        return link.deadlineMillis();
    }

    @Override
    public boolean isRestored() {
        return fleet.isRestored(upstream);
    }

    @Override
    public boolean missedWithin(long millis) {
        return fleet.cutOffWithin(upstream, millis);
    }

    @Override
    public Future<Swap> compareAndSet(@Nullable IdempotencyRecord expected, IdempotencyRecord next) {
        boolean newKey = expected == null || expected.phase().isFree();
        return writes.add(
                newKey ? WriteKind.CLAIM : WriteKind.CHANGE, expected == null ? "" : expected.version(), next);
    }

    @Override
    public Future<Void> merge(List<IdempotencyRecord> records) {
        List<Future<Swap>> merged = new ArrayList<>(records.size());
        records.forEach(record -> merged.add(writes.add(WriteKind.MERGE, "", record)));
        return merged.size() == 1
                ? merged.get(0).mapEmpty()
                : Future.join(merged).mapEmpty();
    }

    @Override
    public Future<List<Boolean>> renew(List<IdempotencyRecord> running) {
        writes.flush();
        List<Object> arguments = new ArrayList<>(List.of(LEASE_MILLIS));
        running.forEach(
                record -> arguments.addAll(List.of(record.id(), record.claim().owner())));
        return link.eval(RENEW, keysOf(running), arguments)
                .map(reply -> reply.stream().map(kept -> kept.toLong() == 1).toList());
    }

    @Override
    public Future<List<StoredRecord>> find(List<String> ids, boolean withAnswers) {
        if (ids.isEmpty()) {
            return Future.succeededFuture(List.of());
        }
        writes.flush();
        List<Object> arguments = new ArrayList<>(List.of(withAnswers ? 1 : 0));
        ids.forEach(id -> arguments.addAll(List.of(id, indexField(id))));
        return link.eval(FIND, keys.of(ids), arguments)
                .map(reply -> IntStream.range(0, ids.size())
                        .boxed()
                        .flatMap(i -> Stream.ofNullable(parse(ids.get(i), reply.get(i))))
                        .toList());
    }

    @Override
    public Future<Backlog> poll() {
        writes.flush();
        return link.eval(POLL, keys.of(List.of()), List.of(LEASE_MILLIS / 2, BATCH))
                .map(reply -> {
                    Map<String, DueSummary> lists = new HashMap<>();
                    for (Response list : reply.get(2)) {
                        DuePlace first = place(text(list.get(0)));
                        lists.put(first.list(), new DueSummary(list.get(1).toLong(), first.at()));
                    }
                    return new Backlog(reply.get(0).toLong(), texts(reply.get(1)), lists);
                });
    }

    @Override
    @SuppressWarnings("deprecation") // ZRANGE takes BYLEX only from Redis 6.2 on.
    public Future<List<String>> due(String list, long until, long offset, int limit) {
        writes.flush();
        String last = text(new DuePlace(list, DuePlace.lastOrderAt(until)));
        return link.send(Request.cmd(Command.ZRANGEBYLEX)
                        .arg(keys.due())
                        .arg("[" + list + "\n")
                        .arg("(" + last + "!")
                        .arg("LIMIT")
                        .arg(offset)
                        .arg(limit))
                .map(reply -> texts(reply).stream()
                        .map(member -> member.substring(last.length() + 1))
                        .toList());
    }

    @Override
    public Future<List<String>> unknownIds(long offset, int limit) {
        writes.flush();
        return link.send(Request.cmd(Command.ZRANGE)
                        .arg(keys.unknown())
                        .arg(offset)
                        .arg(offset + limit - 1))
                .map(RedisRecordStore::texts);
    }

    private void send(WriteKind kind, List<PendingWrite> batch) {
        Future.succeededFuture()
                .compose(ignored -> kind == WriteKind.MERGE ? sendMerges(batch) : sendSwaps(batch))
                .map(swaps -> {
                    for (int i = 0; i < batch.size(); i++) {
                        batch.get(i).result().complete(swaps.get(i));
                    }
                    return null;
                })
                .onFailure(failure -> {
                    if (failure instanceof RedisFull && batch.size() > 1) {
                        // Nothing was written. A repeat among the new keys must still find its record.
                        batch.forEach(write -> send(kind, List.of(write)));
                    } else {
                        batch.forEach(write -> write.result().tryFail(failure));
                    }
                });
    }

    private Future<List<Swap>> sendMerges(List<PendingWrite> batch) {
        List<Object> arguments = new ArrayList<>();
        batch.forEach(write -> addArguments(write.record(), arguments));
        return link.eval(MERGE, keysOfWrites(batch), arguments).map(Collections.nCopies(batch.size(), Swap.DONE));
    }

    private Future<List<Swap>> sendSwaps(List<PendingWrite> batch) {
        List<Object> arguments = new ArrayList<>(List.of(LEASE_MILLIS));
        for (PendingWrite write : batch) {
            Collections.addAll(arguments, indexField(write.record().id()), write.expectedVersion());
            addArguments(write.record(), arguments);
        }
        return fleet.claim(upstream, SWAP, keysOfWrites(batch), arguments)
                .map(reply -> IntStream.range(0, batch.size())
                        .mapToObj(i -> reply.get(i).type() == ResponseType.NUMBER
                                ? Swap.DONE
                                : new Swap(false, parse(batch.get(i).record().id(), reply.get(i))))
                        .toList());
    }

    private List<String> keysOfWrites(List<PendingWrite> batch) {
        return keys.of(batch.stream().map(write -> write.record().id()).toList());
    }

    private List<String> keysOf(List<IdempotencyRecord> records) {
        return keys.of(records.stream().map(IdempotencyRecord::id).toList());
    }

    private void addArguments(IdempotencyRecord record, List<Object> arguments) {
        KeyPhase phase = record.phase();
        ClaimId claim = record.claim();
        long ttl = phase.isFree() && phase != KeyPhase.UNDELIVERED
                ? FREE_MILLIS
                : Math.max(1, record.expiresAt() - clock.millis());
        Buffer indexEntry = Buffer.buffer(UsedKey.BYTES);
        UsedKey.of(record, now() - clock.millis(), now()).ifPresent(entry -> entry.appendTo(indexEntry));
        String state = phase.state().word();
        Collections.addAll(
                arguments,
                record.id(),
                state,
                claim.owner(),
                claim.stamp(),
                state + " " + phase.word() + " " + record.rank() + " " + record.revision() + " " + claim.owner(),
                record.fingerprint(),
                claim.firstSent(),
                claim.resendUntil(),
                record.call(),
                record.answer(),
                record.facts().json(),
                text(record.due()),
                ttl,
                indexEntry);
    }

    private @Nullable StoredRecord parse(String id, Response reply) {
        if (reply.size() == 0) {
            return null;
        }
        var claim = new ClaimId(
                text(reply.get(1)),
                reply.get(2).toLong(),
                reply.get(4).toLong(),
                reply.get(5).toLong());
        var record = new IdempotencyRecord(
                upstream,
                id,
                claim,
                KeyPhase.of(text(reply.get(0)), text(reply.get(9))),
                reply.get(10).toInteger(),
                reply.get(11).toLong(),
                text(reply.get(3)),
                text(reply.get(6)),
                reply.get(7).toBuffer(),
                new RecordFacts(text(reply.get(13))),
                place(text(reply.get(12))),
                clock.millis() + reply.get(8).toLong());
        return new StoredRecord(record, reply.get(14).toLong() == 1);
    }

    /** Sorts as text by list, then by order. A member of the due list is this, a space and the record's id. */
    private static String text(DuePlace place) {
        String order = Long.toString(place.order());
        return place.isListed() ? place.list() + "\n" + "0".repeat(ORDER_DIGITS - order.length()) + order : "";
    }

    private static DuePlace place(String text) {
        int end = text.lastIndexOf('\n');
        return end < 0
                ? DuePlace.NONE
                : new DuePlace(text.substring(0, end), Long.parseLong(text, end + 1, end + 1 + ORDER_DIGITS, 10));
    }

    private static Buffer indexField(String id) {
        return Buffer.buffer(Long.BYTES).appendLong(UsedKey.hash(id));
    }

    private static String text(Response reply) {
        return reply.toString(StandardCharsets.UTF_8);
    }

    private static List<String> texts(Response reply) {
        return reply.stream().map(RedisRecordStore::text).toList();
    }
}
