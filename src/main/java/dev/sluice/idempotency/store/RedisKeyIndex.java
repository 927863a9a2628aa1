package dev.sluice.idempotency.store;

import dev.sluice.idempotency.record.UsedKey;
import dev.sluice.redis.LuaScript;
import dev.sluice.redis.RedisLink;
import dev.sluice.redis.RedisNotReady;
import io.vertx.core.Future;
import io.vertx.redis.client.Response;
import io.vertx.redis.client.ResponseType;
import java.util.List;

/** The index as one hash, and its feed as a capped list. */
public final class RedisKeyIndex implements KeyIndex {
    private static final LuaScript SCRIPT = LuaScript.load("record-common", "record-index");
    private static final int PAGE = 1000;

    private final RedisLink link;
    private final RecordKeys keys;

    public RedisKeyIndex(String upstream, RedisLink link) {
        this.link = link;
        this.keys = new RecordKeys(upstream);
    }

    @Override
    public Future<Changes> changesSince(Position position, int most, boolean complete) {
        return run("follow", position.index(), position.offset(), most, complete ? 1 : 0)
                .map(reply -> new Changes(
                        new Position(reply.get(0).toString(), reply.get(1).toLong()),
                        reply.get(2).toLong() == 1,
                        UsedKey.unpack(reply.get(3).toBuffer()),
                        reply.get(4).toLong(),
                        reply.get(5).toLong()));
    }

    @Override
    public Future<ScanPage<UsedKey>> entries(String cursor) {
        return run("page", cursor, PAGE)
                .map(reply -> new ScanPage<>(
                        reply.get(0).toString(), UsedKey.unpack(reply.get(1).toBuffer())));
    }

    @Override
    public Future<ScanPage<String>> recordIds(String cursor) {
        String prefix = keys.recordPrefix();
        return run("scan", cursor, prefix + "*", RecordStore.BATCH)
                .map(reply -> new ScanPage<>(
                        reply.get(0).toString(),
                        reply.get(1).stream()
                                .map(key -> key.toString().substring(prefix.length()))
                                .toList()));
    }

    @Override
    public Future<Void> add(List<UsedKey> entries) {
        return run("add", UsedKey.pack(entries)).mapEmpty();
    }

    @Override
    public Future<Void> restore(List<UsedKey> entries) {
        return run("restore", UsedKey.pack(entries)).mapEmpty();
    }

    private Future<Response> run(Object... arguments) {
        return link.eval(SCRIPT, keys.of(List.of()), List.of(arguments))
                .compose(reply -> reply.type() == ResponseType.SIMPLE
                        ? Future.failedFuture(new RedisNotReady())
                        : Future.succeededFuture(reply));
    }
}
