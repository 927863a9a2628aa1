package dev.sluice.cache;

import dev.sluice.call.Loop;
import dev.sluice.redis.Lease;
import dev.sluice.redis.Leases;
import dev.sluice.redis.Link;
import dev.sluice.redis.ServerInfo;
import dev.sluice.redis.Unsettled;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** L1 in front of Redis. Entries are packed and unpacked on the call's context, so the coordinator only passes bytes. */
final class RedisStore implements Store {
    /** How long a dead loader holds up the others. */
    static final long LEASE_MILLIS = 1500;

    private static final long MAX_UNSENT_BYTES = 16 << 20;
    private static final double SHARED_FULLNESS = 0.6;
    private static final double OWN_FULLNESS = 0.9;
    /** Redis tells its memory twice a second. What was written since counts this many times, for the other replicas. */
    private static final int UNSEEN_WRITERS = 4;

    private record Reply(
            Response fields, boolean outdated, @Nullable Runnable turn) {}

    private final Loop loop;
    private final Link link;
    private final boolean holdsState;
    private final MemoryStore memory;
    private final Scripts scripts;
    private final SharedPurges purges;
    private final Leases leases;
    private final Counter skipped;
    private final Counter unreadable;
    private @Nullable ServerInfo lastInfo;
    private long writtenSinceInfo;
    private long unsentBytes;

    /** On the coordinator. {@code holdsState} says that this Redis also keeps limits and payment records. */
    RedisStore(Loop loop, Link link, boolean holdsState, String replica, MemoryStore memory, MeterRegistry meters) {
        this.loop = loop;
        this.link = link;
        this.holdsState = holdsState;
        this.memory = memory;
        this.scripts = new Scripts(link);
        this.purges = new SharedPurges(loop, link, scripts, memory);
        this.leases = Leases.inRedis(loop, replica, link);
        this.skipped = meters.counter("sluice.cache.l2.skipped.writes");
        this.unreadable = meters.counter("sluice.cache.l2.unreadable");
    }

    @Override
    public boolean trusts(Copy copy, long now, long recheckMillis) {
        return now - copy.vouched.millis() < recheckMillis || !link.available();
    }

    @Override
    public Future<Found> find(Key key, @Nullable Copy held, boolean lead, Context home) {
        Found here = memory.findHere(key, scripts.lastStamp(key.upstream));
        boolean changed = here.item() instanceof Item.Variants
                || (here.item() instanceof Copy && !here.item().equals(held));
        if (changed || !link.available()) {
            return Future.succeededFuture(here);
        }
        return onCoordinator(home, () -> ask(key, held, lead))
                .transform(reply -> reply.succeeded()
                        ? Future.succeededFuture(judge(key, held, here.ticket(), reply.result()))
                        : Future.succeededFuture(memory.findHere(key, scripts.lastStamp(key.upstream))));
    }

    @Override
    public Future<Void> save(Key primary, Copy copy, long keepMillis, Context home) {
        memory.save(primary, copy, keepMillis, home);
        if (!link.available() || !memory.current(copy)) {
            return Future.succeededFuture();
        }
        Buffer data = Format.write(copy, loop.millis());
        return onCoordinator(home, () -> write(primary, copy, keepMillis, data)).otherwiseEmpty();
    }

    @Override
    public void drop(Copy copy) {
        memory.drop(copy);
        loop.execute(() -> link.send(Request.cmd(Command.DEL).arg(Scripts.entryKey(copy.key))));
    }

    @Override
    public Future<Purged> purge(String upstream, List<String> marks, Watch watch, Context home) {
        return onCoordinator(home, () -> purges.purge(upstream, marks, watch));
    }

    @Override
    public int pendingPurges(String upstream) {
        return purges.pending(upstream);
    }

    /** On the coordinator. */
    Future<Void> flush() {
        return purges.flush();
    }

    private Future<Reply> ask(Key key, @Nullable Copy held, boolean lead) {
        purges.catchUp();
        Lease lease = lead ? leases.on(Scripts.leaseKey(key), LEASE_MILLIS) : null;
        return scripts.find(key, held, lease == null ? "" : lease.owner(), LEASE_MILLIS)
                .onFailure(failure -> {
                    if (lease != null && !(failure instanceof Unsettled)) {
                        lease.release();
                    }
                })
                .map(fields -> {
                    if (fields.size() > 3) {
                        return new Reply(fields, purges.awaits(key.upstream, marks(fields)), Found.NO_LEASE);
                    }
                    if (lease == null || fields.get(2).toInteger() == 0) {
                        return new Reply(fields, false, lease == null ? Found.NO_LEASE : null);
                    }
                    lease.keep(false);
                    return new Reply(fields, false, () -> loop.execute(lease::release));
                });
    }

    private Found judge(Key key, @Nullable Copy held, Ticket before, Reply reply) {
        Response fields = reply.fields();
        Ticket asked = new Ticket(before.purges(), fields.get(0).toLong(), before.millis());
        Standing standing = Standing.valueOf(fields.get(1).toString());
        Item fetched = fields.size() > 3 && !reply.outdated() ? unpack(key, fields, asked) : null;
        if (held != null && (fetched != null || standing == Standing.PURGED)) {
            memory.drop(held);
        }
        if (fetched != null && (!(fetched instanceof Copy copy) || memory.current(copy))) {
            memory.put(key, fetched);
            return new Found(fetched, Standing.FETCHED, asked, reply.turn());
        }
        if (held == null || standing == Standing.PURGED || !memory.current(held)) {
            return new Found(null, Standing.PURGED, memory.ticket(asked.stamp()), reply.turn());
        }
        if (standing == Standing.SOUND) {
            held.vouched = asked;
        }
        return new Found(held, standing, memory.ticket(asked.stamp()), reply.turn());
    }

    private @Nullable Item unpack(Key key, Response fields, Ticket asked) {
        Item item = Format.read(fields.get(6).toBytes(), marks(fields), (entry, resident) -> {
            long fetchedAt = asked.millis() - fields.get(4).toLong() - resident;
            Ticket began = new Ticket(asked.purges(), fields.get(3).toLong(), fetchedAt - entry.loadMillis());
            return new Copy(key, entry, fetchedAt, began, asked);
        });
        if (item == null) {
            unreadable.increment();
        }
        return item;
    }

    private Future<Void> write(Key primary, Copy copy, long keepMillis, Buffer data) {
        if (!hasRoom(data.length())) {
            skipped.increment();
            return Future.succeededFuture();
        }
        unsentBytes += data.length();
        long began = copy.began.stamp();
        Future<Response> saved = scripts.save(copy.key, copy.entry.marks(), began, keepMillis, data);
        if (!copy.key.equals(primary)) {
            Buffer pointer = Format.write(new Item.Variants(copy.entry.head().vary), 0);
            scripts.save(primary, List.of(), began, keepMillis, pointer);
        }
        return saved.andThen(verdict -> {
                    unsentBytes -= data.length();
                    if (verdict.succeeded() && verdict.result().toString().equals(Standing.PURGED.name())) {
                        memory.drop(copy);
                    }
                })
                .mapEmpty();
    }

    /** Answers must never crowd out payment records, nor fill a Redis so far that it refuses a purge. */
    private boolean hasRoom(int bytes) {
        ServerInfo info = link.info();
        if (unsentBytes > MAX_UNSENT_BYTES) {
            return false;
        }
        if (info == null
                || info.maxMemory() == 0
                || !(holdsState || info.policy().equals("noeviction"))) {
            return true;
        }
        if (!info.equals(lastInfo)) {
            lastInfo = info;
            writtenSinceInfo = 0;
        }
        long expected = info.usedMemory() + UNSEEN_WRITERS * writtenSinceInfo + bytes;
        boolean room = expected < info.maxMemory() * (holdsState ? SHARED_FULLNESS : OWN_FULLNESS);
        // An entry's keys and marks take about this much beside its data.
        writtenSinceInfo += room ? bytes + 500 : 0;
        return room;
    }

    private <T> Future<T> onCoordinator(Context home, Supplier<Future<T>> work) {
        Promise<T> result = Promise.promise();
        loop.execute(() -> Future.succeededFuture()
                .compose(ignored -> work.get())
                .onComplete(outcome -> home.runOnContext(ignored -> result.handle(outcome))));
        return result.future();
    }

    private static List<String> marks(Response fields) {
        return List.of(fields.get(5).toString().split(" "));
    }
}
