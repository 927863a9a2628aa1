package dev.sluice.cache.store;

import dev.sluice.core.Loop;
import dev.sluice.encryption.SecretKeys;
import dev.sluice.redis.RedisLink;
import dev.sluice.redis.RedisNotReady;
import dev.sluice.redis.RedisServerInfo;
import dev.sluice.redis.lease.Lease;
import dev.sluice.redis.lease.Leases;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * L1 in front of Redis. Entries are encoded and decoded on the call's context, so the coordinator only passes bytes.
 */
public final class RedisCacheStore implements CacheStore {
    /** How long other replicas wait for a replica that died while loading. */
    static final long LEASE_MILLIS = 1500;

    private static final long MAX_UNSENT_BYTES = 16 << 20;
    private static final double SHARED_FULLNESS = 0.6;
    private static final double OWN_FULLNESS = 0.9;
    /**
     * Redis's memory use is read twice a second. What this replica has written since is multiplied by this, to allow
     * for the other replicas' writes.
     */
    private static final int UNSEEN_WRITERS = 4;

    /** {@code outdated} says that this replica has purged the entry, and Redis has yet to hear of it. */
    private record Lookup(
            FindReply reply, boolean outdated, @Nullable Runnable releaseLease) {}

    private final Loop loop;
    private final RedisLink link;
    private final boolean holdsState;
    private final MemoryCacheStore memory;
    private final SecretKeys secretKeys;
    private final CacheScripts scripts;
    private final SharedPurges purges;
    private final Leases leases;
    private final Counter skipped;
    private final Counter unreadable;
    private @Nullable RedisServerInfo lastInfo;
    private long writtenSinceInfo;
    private long unsentBytes;

    /** On the coordinator. {@code holdsState} says that this Redis also keeps limits and payment records. */
    public RedisCacheStore(
            Loop loop,
            RedisLink link,
            boolean holdsState,
            String replica,
            MemoryCacheStore memory,
            SecretKeys secretKeys,
            MeterRegistry meters) {
        this.loop = loop;
        this.link = link;
        this.holdsState = holdsState;
        this.memory = memory;
        this.secretKeys = secretKeys;
        this.scripts = new CacheScripts(link);
        this.purges = new SharedPurges(loop, link, scripts, memory);
        this.leases = Leases.inRedis(loop, replica, link);
        this.skipped = meters.counter("sluice.cache.l2.skipped.writes");
        this.unreadable = meters.counter("sluice.cache.l2.unreadable");
    }

    @Override
    public boolean trusts(LocalEntry copy, long now, long recheckMillis) {
        return now - copy.verified.millis() < recheckMillis || !link.available();
    }

    @Override
    public Future<FindResult> find(CacheKey key, @Nullable LocalEntry held, boolean lead, Context context) {
        FindResult here = memory.findHere(key, scripts.lastRedisMicros(key.upstream));
        boolean changed = here.item() instanceof CacheItem.Variants
                || (here.item() instanceof LocalEntry && !here.item().equals(held));
        if (changed || !link.available()) {
            return Future.succeededFuture(here);
        }
        return loop.call(context, () -> findInRedis(key, held, lead))
                .transform(lookup -> lookup.succeeded()
                        ? Future.succeededFuture(apply(key, held, here.version(), lookup.result()))
                        : Future.succeededFuture(memory.findHere(key, scripts.lastRedisMicros(key.upstream))));
    }

    @Override
    public Future<Void> save(CacheKey primary, LocalEntry copy, long keepMillis, Context context) {
        memory.save(primary, copy, keepMillis, context);
        if (!link.available() || !memory.current(copy)) {
            return Future.succeededFuture();
        }
        Buffer data = encode(copy.key, copy);
        return loop.call(context, () -> write(primary, copy, keepMillis, data)).otherwiseEmpty();
    }

    @Override
    public void drop(LocalEntry copy) {
        memory.drop(copy);
        loop.execute(() -> link.send(Request.cmd(Command.DEL).arg(CacheScripts.entryKey(copy.key))));
    }

    @Override
    public Future<PurgeResult> purge(String upstream, List<String> purgeTags, PurgeWatch watch, Context context) {
        return loop.call(context, () -> purges.purge(upstream, purgeTags, watch));
    }

    @Override
    public int pendingPurges(String upstream) {
        return purges.pending(upstream);
    }

    /** On the coordinator. */
    public Future<Void> flush() {
        return purges.flush();
    }

    /**
     * Has every entry of the upstream loaded again at its next recheck, and completes with whether there may have been
     * any. On the coordinator.
     */
    public Future<Boolean> reloadAll(String upstream) {
        return purges.markIncomplete(upstream);
    }

    private Future<Lookup> findInRedis(CacheKey key, @Nullable LocalEntry held, boolean lead) {
        purges.catchUp();
        Lease lease = lead ? leases.on(CacheScripts.leaseKey(key), LEASE_MILLIS) : null;
        return scripts.find(key, held, lease == null ? "" : lease.owner(), LEASE_MILLIS)
                .onFailure(failure -> {
                    if (lease != null && !(failure instanceof RedisNotReady)) {
                        lease.release();
                    }
                })
                .map(reply -> {
                    if (reply.hasEntry()) {
                        return new Lookup(
                                reply, purges.isPending(key.upstream, reply.purgeTags()), FindResult.NO_LEASE);
                    }
                    if (lease == null || reply.anotherHasLease()) {
                        return new Lookup(reply, false, lease == null ? FindResult.NO_LEASE : null);
                    }
                    lease.keep(false);
                    return new Lookup(reply, false, () -> loop.execute(lease::release));
                });
    }

    private FindResult apply(CacheKey key, @Nullable LocalEntry held, PurgeVersion before, Lookup lookup) {
        FindReply reply = lookup.reply();
        PurgeVersion asked = new PurgeVersion(before.purges(), reply.redisMicros(), before.millis());
        PurgeState state = reply.state();
        CacheItem fetched = reply.hasEntry() && !lookup.outdated() ? decode(key, reply, asked) : null;
        if (held != null && (fetched != null || state == PurgeState.PURGED)) {
            memory.drop(held);
        }
        if (fetched != null && (!(fetched instanceof LocalEntry copy) || memory.current(copy))) {
            memory.put(key, fetched);
            return new FindResult(fetched, PurgeState.FETCHED, asked, lookup.releaseLease());
        }
        if (held == null || state == PurgeState.PURGED || !memory.current(held)) {
            return new FindResult(null, PurgeState.PURGED, memory.version(asked.redisMicros()), lookup.releaseLease());
        }
        if (state == PurgeState.CURRENT) {
            held.verified = asked;
        }
        return new FindResult(held, state, memory.version(asked.redisMicros()), lookup.releaseLease());
    }

    private Buffer encode(CacheKey key, CacheItem item) {
        Buffer plain = CacheItemFormat.write(item, loop.millis());
        return secretKeys.isSet()
                ? Buffer.buffer(secretKeys.encrypt(plain.getBytes(), CacheScripts.entryKey(key)))
                : plain;
    }

    private @Nullable CacheItem decode(CacheKey key, FindReply reply, PurgeVersion asked) {
        byte[] bytes = secretKeys.decrypt(reply.data(), CacheScripts.entryKey(key));
        CacheItem item = bytes == null
                ? null
                : CacheItemFormat.read(bytes, reply.purgeTags(), (entry, heldMillis) -> {
                    long fetchedAt = asked.millis() - reply.millisInRedis() - heldMillis;
                    PurgeVersion began =
                            new PurgeVersion(asked.purges(), reply.beganMicros(), fetchedAt - entry.loadMillis());
                    return new LocalEntry(key, entry, fetchedAt, began, asked);
                });
        if (item == null) {
            unreadable.increment();
        }
        return item;
    }

    private Future<Void> write(CacheKey primary, LocalEntry copy, long keepMillis, Buffer data) {
        if (!hasRoom(data.length())) {
            skipped.increment();
            return Future.succeededFuture();
        }
        unsentBytes += data.length();
        long began = copy.began.redisMicros();
        Future<Response> saved = scripts.save(copy.key, copy.entry.purgeTags(), began, keepMillis, data);
        if (!copy.key.equals(primary)) {
            Buffer pointer = encode(primary, new CacheItem.Variants(copy.entry.head().vary));
            scripts.save(primary, List.of(), began, keepMillis, pointer);
        }
        return saved.andThen(verdict -> {
                    unsentBytes -= data.length();
                    if (verdict.succeeded() && verdict.result().toString().equals(PurgeState.PURGED.name())) {
                        memory.drop(copy);
                    }
                })
                .mapEmpty();
    }

    /** Answers must never crowd out payment records, nor fill a Redis so far that it refuses a purge. */
    private boolean hasRoom(int bytes) {
        RedisServerInfo info = link.info();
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
        // An entry's keys and purge tags take about this many bytes beside its data.
        writtenSinceInfo += room ? bytes + 500 : 0;
        return room;
    }
}
