package dev.sluice.once;

import dev.sluice.call.Clock;
import dev.sluice.call.Loop;
import dev.sluice.once.Receipt.State;
import dev.sluice.redis.Fleet;
import dev.sluice.redis.Keys;
import dev.sluice.redis.Lease;
import dev.sluice.redis.Leases;
import dev.sluice.redis.Link;
import dev.sluice.redis.Script;
import io.vertx.core.Future;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** A record is a hash, beside its claim's lease. Two sorted sets name an upstream's running and unknown ones. */
final class RedisReceiptStore implements ReceiptStore {
    private static final Script CLAIM = Script.load("once-record", "once-claim");
    private static final Script PUT = Script.load("once-record", "once-put");
    private static final Script FIND = Script.load("once-record", "once-find");
    private static final Script OVERDUE = Script.load("once-record", "once-overdue");

    /** A freed key is stored only to outlast a write-back of the claim that it ended. */
    private static final long FREE_MILLIS = 60_000;

    private static final int BATCH = 200;

    private final Clock clock;
    private final Link link;
    private final Fleet fleet;
    private final Leases leases;

    RedisReceiptStore(Loop loop, Link link, Fleet fleet) {
        this.clock = loop;
        this.link = link;
        this.fleet = fleet;
        this.leases = Leases.inRedis(loop, fleet.replicaId(), link);
    }

    @Override
    public Lease lease(Key key) {
        return leases.on(leaseKey(key.upstream(), key.id()), LEASE_MILLIS);
    }

    @Override
    public Future<Receipt> claim(Key key, Lease lease) {
        List<?> arguments = List.of(
                key.id(),
                lease.owner(),
                key.fingerprint(),
                key.match(),
                key.call(),
                key.windowMillis(),
                key.unknownMillis(),
                LEASE_MILLIS);
        return fleet.claim(key.upstream(), CLAIM, keys(key.upstream(), List.of(key.id())), arguments)
                .map(reply -> parse(key.upstream(), key.id(), reply));
    }

    @Override
    public boolean missedWithin(String upstream, long millis) {
        return fleet.cutOffWithin(upstream, millis);
    }

    @Override
    public Future<Void> put(List<Receipt> receipts) {
        List<Object> arguments = new ArrayList<>();
        for (Receipt each : receipts) {
            long ttl = Math.max(1, each.expiresAt() - clock.millis());
            arguments.addAll(List.of(
                    each.id(),
                    each.state().word(),
                    each.owner(),
                    each.stamp(),
                    each.fingerprint(),
                    each.firstSent(),
                    each.resendUntil(),
                    each.call(),
                    each.answer(),
                    each.state() == State.FREE ? FREE_MILLIS : ttl));
        }
        List<String> ids = receipts.stream().map(Receipt::id).toList();
        return link.eval(PUT, keys(receipts.get(0).upstream(), ids), arguments).mapEmpty();
    }

    @Override
    public Future<Optional<Receipt>> find(String upstream, String id) {
        return link.eval(FIND, keys(upstream, List.of(id)), List.of(id))
                .map(reply -> reply.size() == 0 ? Optional.empty() : Optional.of(parse(upstream, id, reply)));
    }

    @Override
    public Future<Long> countUnknown(String upstream) {
        return fileOverdue(upstream)
                .compose(done -> link.send(Request.cmd(Command.ZCARD).arg(unknownKey(upstream))))
                .map(Response::toLong);
    }

    @Override
    public Future<List<Receipt>> unknown(String upstream, int offset, int limit) {
        return link.send(Request.cmd(Command.ZRANGE)
                        .arg(unknownKey(upstream))
                        .arg(offset)
                        .arg(offset + limit - 1L))
                .compose(ids -> findAll(upstream, ids))
                .map(found -> found.stream()
                        .filter(receipt -> receipt.state() == State.UNKNOWN)
                        .toList());
    }

    /** A dead replica's claims are found by nobody else. */
    private Future<Void> fileOverdue(String upstream) {
        return link.eval(OVERDUE, keys(upstream, List.of()), List.of(LEASE_MILLIS, BATCH))
                .compose(ids -> findAll(upstream, ids)
                        .compose(found -> ids.size() < BATCH ? Future.succeededFuture() : fileOverdue(upstream)));
    }

    // In batches, so that a long list holds up no claim past its deadline.
    private Future<List<Receipt>> findAll(String upstream, Response ids) {
        List<Receipt> found = new ArrayList<>();
        Future<?> done = Future.succeededFuture();
        for (int i = 0; i < ids.size(); i += BATCH) {
            IntStream batch = IntStream.range(i, Math.min(ids.size(), i + BATCH));
            done = done.compose(ready ->
                    Future.all(batch.mapToObj(at -> find(upstream, ids.get(at).toString())
                                    .andThen(result -> {
                                        if (result.succeeded()) {
                                            result.result().ifPresent(found::add);
                                        }
                                    }))
                            .toList()));
        }
        return done.map(found);
    }

    private Receipt parse(String upstream, String id, Response reply) {
        return new Receipt(
                upstream,
                id,
                State.of(reply.get(0).toString()),
                reply.get(1).toString(),
                reply.get(2).toLong(),
                reply.get(3).toString(),
                reply.get(4).toLong(),
                reply.get(5).toLong(),
                reply.get(6).toString(StandardCharsets.UTF_8),
                reply.get(7).toBuffer(),
                clock.millis() + reply.get(8).toLong());
    }

    private static List<String> keys(String upstream, List<String> ids) {
        List<String> keys = new ArrayList<>(List.of(Keys.of(upstream, "once-running"), unknownKey(upstream)));
        ids.forEach(id -> keys.addAll(List.of(Keys.of(upstream, "once:" + id), leaseKey(upstream, id))));
        return keys;
    }

    private static String unknownKey(String upstream) {
        return Keys.of(upstream, "once-unknown");
    }

    private static String leaseKey(String upstream, String id) {
        return Keys.of(upstream, "once-lease:" + id);
    }
}
