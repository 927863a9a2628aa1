package dev.sluice.idempotency;

import dev.sluice.core.Events;
import dev.sluice.core.Loop;
import dev.sluice.core.PolicyChange;
import dev.sluice.idempotency.claim.IdempotencyStage;
import dev.sluice.idempotency.claim.KeyReader;
import dev.sluice.idempotency.deferred.DeferredCalls;
import dev.sluice.idempotency.deferred.DeferredHost;
import dev.sluice.idempotency.deferred.KeyedRoute;
import dev.sluice.idempotency.lock.LockStage;
import dev.sluice.idempotency.lock.UpstreamLocks;
import dev.sluice.idempotency.reconcile.UnknownOutcomes;
import dev.sluice.idempotency.record.DuePlace;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.pipeline.OwnCalls;
import dev.sluice.pipeline.Stage;
import dev.sluice.policy.model.IdempotencySettings;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.select.Template;
import dev.sluice.status.Finding;
import dev.sluice.status.KeysStatus;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** One upstream's idempotency keys and locks, which outlive reloads. */
public final class UpstreamKeys {
    private static final Logger LOG = Logger.getLogger(UpstreamKeys.class);
    private static final long DRAIN_POLL_MILLIS = 100;
    private static final long LEFTOVER_SEARCH_MILLIS = 2000;

    private final String upstream;
    private final RecordStorage storage;
    private final Loop loop;
    private final KeyMeters meters;
    private final KeyRecords records;
    private final DeferredCalls deferred;
    private final UpstreamLocks locks;
    private final UnprotectedKeys unprotected;
    private List<Object> injected = List.of();
    private long injectedSince;
    private boolean inUse;
    private boolean started;
    private boolean searchedForLeftovers;
    private boolean closed;

    public UpstreamKeys(
            String upstream,
            RecordStorage storage,
            OwnCalls calls,
            DeferredHost host,
            Events events,
            MeterRegistry registry) {
        this.upstream = upstream;
        this.storage = storage;
        this.loop = storage.loop();
        KeyRecords.Backend backend = storage.backend(upstream);
        meters = new KeyMeters(upstream, registry, events, backend.store()::now, this::recount);
        records = new KeyRecords(upstream, loop, backend, storage.fleet(), calls, meters);
        deferred = new DeferredCalls(
                upstream, loop, records.journal(), records.worker(), records.deferredClaims(), host, events, registry);
        locks = new UpstreamLocks(loop, upstream, storage.lockLeases(upstream), backend.recovery());
        unprotected = new UnprotectedKeys(upstream, loop, registry);
    }

    /** Gives what puts a route's idempotency key, and inside that its lock, in front of the next stage. */
    public BiFunction<Route, Stage, Stage> prepare(Upstream settings, PolicyChange change) {
        boolean keyed = settings.routes().stream().anyMatch(route -> route.idempotency() != null);
        boolean locked = settings.routes().stream().anyMatch(route -> route.oneAtATime() != null);
        List<Object> account = List.of(
                settings.endpoint().url().getRawAuthority(), settings.endpoint().credentials());
        long since = account.equals(injected) ? injectedSince : loop.epochMillis();
        change.onCommit(() -> {
            injected = account;
            injectedSince = since;
            records.follow(settings);
            start(keyed, locked);
        });
        Function<KeyedRoute, Stage> deferring = deferred.prepare(settings, change);
        int maxQueue = settings.quota().maxQueue();
        return (route, next) -> {
            Template lock = route.oneAtATime();
            Stage inner = lock == null
                    ? next
                    : new LockStage(loop, locks, lock, route.timeout().toMillis(), maxQueue, next);
            Stage unkeyed = keyed ? unprotected.watch(route, inner) : inner;
            IdempotencySettings rules = route.idempotency();
            if (rules == null) {
                return unkeyed;
            }
            var keys = new KeyReader(settings, route, rules, since);
            return deferring.apply(new KeyedRoute(
                    route,
                    keys,
                    new IdempotencyStage(loop, records.claims(), keys, maxQueue, storage.buffers(), unkeyed, inner)));
        };
    }

    public DeferredCalls deferred() {
        return deferred;
    }

    public UnknownOutcomes unknownOutcomes() {
        return records.unknownOutcomes();
    }

    public @Nullable KeysStatus report() {
        return inUse
                ? new KeysStatus(
                        waitingForOperator(),
                        reconciling(),
                        records.lostRecords(),
                        records.claims().waiting() + locks.waiting())
                : null;
    }

    public List<Finding> findings() {
        return Stream.concat(lostRecordsFinding().stream(), unprotected.finding().stream())
                .toList();
    }

    /** Completes once this replica holds nothing that Redis lacks or may have lost. The caller bounds the wait. */
    public Future<Void> drain() {
        return stopOwnWork().compose(sent -> Future.future(done -> awaitSafeExit(done, 0)));
    }

    /** Begins no more deferred calls, asks or cancels, and completes when those under way have ended. */
    public Future<Void> stopOwnWork() {
        return Future.join(records.worker().stop(), deferred.drain()).mapEmpty();
    }

    public void close() {
        closed = true;
        deferred.close();
        records.stop();
        storage.remove(upstream, this);
    }

    boolean isClosed() {
        return closed;
    }

    int unsaved() {
        return records.unsaved();
    }

    Future<Void> writeBack(boolean lost) {
        return Future.all(locks.restore(), started ? records.writeBack(lost) : Future.succeededFuture())
                .mapEmpty();
    }

    void postgresRestarted() {
        if (started) {
            records.writeBackRecords(true);
        }
    }

    private Optional<Finding> lostRecordsFinding() {
        long lost = records.lostRecords();
        if (lost <= 0) {
            return Optional.empty();
        }
        String text = "Redis has lost the records of up to " + lost + " keys of " + upstream
                + ", and no replica had more than their ids. None is sent again: a repeat gets already-executed or"
                + " outcome-unknown.";
        return Optional.of(Finding.about(upstream, Finding.Severity.WARNING, text));
    }

    private void start(boolean keyed, boolean locked) {
        if (!inUse && (keyed || locked)) {
            inUse = true;
            meters.register(this::waitingForOperator, this::reconciling);
            storage.add(upstream, this);
        }
        if (!started && keyed) {
            started = true;
            unprotected.counter().increment(0);
            records.start();
        }
        if (!started && !searchedForLeftovers) {
            searchedForLeftovers = true;
            searchForLeftoversLater();
        }
    }

    /** An earlier policy may have left deferred calls, which must expire and be reported although no route is keyed now. */
    private void searchForLeftoversLater() {
        loop.schedule(LEFTOVER_SEARCH_MILLIS, () -> {
            if (!started && !closed) {
                records.worker()
                        .poll()
                        .onComplete(
                                polled -> start(!closed && deferred.report() != null, false),
                                away -> searchForLeftoversLater());
            }
        });
    }

    private void awaitSafeExit(Promise<Void> done, long waitedMillis) {
        records.isSafeToExit().onSuccess(safe -> {
            if (safe && (locks.owed() == 0 || waitedMillis >= RecordStore.LEASE_MILLIS)) {
                done.complete();
                return;
            }
            if (waitedMillis == 10 * DRAIN_POLL_MILLIS) {
                LOG.warn("Waiting for " + storage.name() + ", within SLUICE_DRAIN_TIMEOUT: it may lack keys of "
                        + upstream + " that only this replica holds");
            }
            loop.schedule(DRAIN_POLL_MILLIS, () -> awaitSafeExit(done, waitedMillis + DRAIN_POLL_MILLIS));
        });
    }

    private void recount() {
        records.worker().poll();
    }

    private long waitingForOperator() {
        RecordStore.Backlog backlog = records.worker().backlog();
        return Math.max(0, backlog.unknown() - backlog.size(DuePlace.ASK));
    }

    private long reconciling() {
        return records.worker().backlog().size(DuePlace.ASK);
    }
}
