package dev.sluice.idempotency.simulation;

import dev.sluice.cluster.Fleet;
import dev.sluice.core.BufferBudget;
import dev.sluice.core.Loop;
import dev.sluice.core.PolicyChange;
import dev.sluice.idempotency.KeyRecords;
import dev.sluice.idempotency.claim.IdempotencyStage;
import dev.sluice.idempotency.claim.KeyReader;
import dev.sluice.idempotency.claim.RecordedKeyEvents;
import dev.sluice.idempotency.deferred.DeferredCalls;
import dev.sluice.idempotency.deferred.DeferredHost;
import dev.sluice.idempotency.deferred.DeferredLookup;
import dev.sluice.idempotency.deferred.KeyedRoute;
import dev.sluice.idempotency.durable.SimulatedPostgresClient;
import dev.sluice.idempotency.durable.SimulatedStorePair;
import dev.sluice.idempotency.index.UsedKeyTable;
import dev.sluice.idempotency.queue.RecoveryWait;
import dev.sluice.idempotency.reconcile.UnknownOutcomes;
import dev.sluice.idempotency.store.BoundedRecords;
import dev.sluice.idempotency.store.RedisKeyIndex;
import dev.sluice.idempotency.store.RedisRecordStore;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.CallObserver;
import dev.sluice.pipeline.OwnCalls;
import dev.sluice.pipeline.PartnerTransport;
import dev.sluice.pipeline.Stage;
import dev.sluice.policy.model.Upstream;
import dev.sluice.redis.RedisLink;
import dev.sluice.testing.FakeContext;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.vertx.core.Context;
import io.vertx.core.Future;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.random.RandomGenerator;

/** The real idempotency classes, put together as {@code UpstreamKeys} does, less one safeguard if a test asks. */
final class CurrentKeys implements ReplicaKeys {
    static final Upstream UPSTREAM = PaymentRoute.upstream(policy -> policy);
    private static final Upstream HASTY = PaymentRoute.upstream(policy -> policy.replace("after: 6s", "after: 1ms"));
    private static final Upstream WITHOUT_CANCELS =
            PaymentRoute.upstream(policy -> policy.replace("cancel:", "ask:").replace("cancelled:", "executed:"));
    private static final long MEMORY = 1 << 20;

    private record SimulatedHost(Context context, RandomGenerator random) implements DeferredHost {
        @Override
        public PartnerTransport connectTo(URI origin) {
            throw new AssertionError("No simulated route has a callback.");
        }

        @Override
        public boolean encryptsRecords() {
            return false;
        }

        @Override
        public CallObserver observer() {
            return (upstream, route, call, status, refusal, tookNanos) -> {};
        }
    }

    private final Loop loop;
    private final Safeguard removed;
    private final SimulatedStorePair pair;
    private final KeyRecords records;
    private final DeferredCalls deferred;
    private final Function<KeyedRoute, Stage> deferring;

    /** {@code postgres} is null for a replica that keeps its records in Redis. */
    CurrentKeys(
            PaymentWorld world,
            Loop loop,
            RedisLink link,
            Fleet fleet,
            OwnCalls calls,
            SimulatedPostgresClient postgres) {
        this.loop = loop;
        removed = world.removed();
        String name = PaymentRoute.UPSTREAM;
        var usedKeys = new UsedKeyTable(MEMORY);
        pair = postgres == null ? null : new SimulatedStorePair(name, loop, link, fleet, postgres, usedKeys);
        var backend = new KeyRecords.Backend(
                pair == null ? new RedisRecordStore(name, loop, link, fleet) : pair.store(),
                new BoundedRecords(loop, MEMORY),
                new RedisKeyIndex(name, link),
                usedKeys,
                new RecoveryWait(loop, link),
                world::uniqueId);
        records = new KeyRecords(name, loop, backend, fleet, calls, new RecordedKeyEvents());
        records.follow(removed == Safeguard.NOT_EXECUTED_AFTER ? HASTY : UPSTREAM);
        deferred = new DeferredCalls(
                name,
                loop,
                records.journal(),
                records.worker(),
                records.deferredClaims(),
                new SimulatedHost(FakeContext.on(loop), world.random()),
                (kind, upstream, text) -> {},
                new CompositeMeterRegistry());
        var change = new PolicyChange();
        deferring = deferred.prepare(UPSTREAM, change);
        change.commit();
        records.start();
        if (postgres != null) {
            postgres.onRestart(() -> records.writeBackRecords(true));
        }
    }

    @Override
    public Stage protect(PaymentRoute route, Stage next) {
        Upstream upstream = removed == Safeguard.SUCCESS_RECORDED_BEFORE_CANCEL ? WITHOUT_CANCELS : UPSTREAM;
        var reader =
                new KeyReader(upstream, route.in(upstream), route.in(upstream).idempotency(), 1);
        Stage sending = removed == Safeguard.MARK_BEFORE_WRITE ? call -> next.call(unguarded(call)) : next;
        var stage = new IdempotencyStage(loop, records.claims(), reader, 100, new BufferBudget(MEMORY), next, sending);
        return deferring.apply(new KeyedRoute(route.in(upstream), reader, stage));
    }

    @Override
    public Future<Void> writeBack(boolean lost) {
        return pair == null ? records.writeBack(lost) : pair.writeBack(lost).compose(copied -> records.writeBack(lost));
    }

    @Override
    public Future<Void> stopWork() {
        return Future.join(records.worker().stop(), deferred.drain()).mapEmpty();
    }

    @Override
    public Optional<DeferredLookup> lookup() {
        return Optional.of(deferred.lookup());
    }

    @Override
    public Future<Boolean> isSafeToExit() {

        return removed == Safeguard.DRAIN_WAITS_FOR_REDIS ? Future.succeededFuture(true) : records.isSafeToExit();
    }

    @Override
    public Future<Boolean> resolve(Order order, boolean executed) {
        return records.unknownOutcomes()
                .resolveIds(List.of(order.recordId()), new UnknownOutcomes.Ruling(executed, null, ""))
                .map(true);
    }

    private static Call unguarded(Call call) {
        return new Call(
                call.id(),
                call.message(),
                call.context(),
                call.priority(),
                call.waitUntil(),
                call.presence(),
                List.of(),
                false,
                call.trace());
    }
}
