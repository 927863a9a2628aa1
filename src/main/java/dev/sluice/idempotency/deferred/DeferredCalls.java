package dev.sluice.idempotency.deferred;

import dev.sluice.core.Events;
import dev.sluice.core.Loop;
import dev.sluice.core.PolicyChange;
import dev.sluice.idempotency.claim.DeferredClaims;
import dev.sluice.idempotency.due.DueWorker;
import dev.sluice.idempotency.record.DuePlace;
import dev.sluice.idempotency.store.RecordJournal;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.pipeline.Stage;
import dev.sluice.policy.model.Upstream;
import dev.sluice.status.DeferredStatus;
import dev.sluice.status.DeferredStatus.RouteBacklog;
import dev.sluice.status.Finding;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One upstream's deferred calls, which outlive reloads. A call passes these parts in turn:
 *
 * <ol>
 *   <li>{@link DeferringStage} and {@link DeferredIntake} store it as its key's record;
 *   <li>{@link DeferredSender}, on any replica, claims it and sends it as any keyed call is sent, unless
 *       {@link DeferredEndings} ends it first;
 *   <li>{@link DeferredLookup} and {@link CallbackSender} hand over the result.
 * </ol>
 */
public final class DeferredCalls {
    private static final long SWEEP_MILLIS = 400;

    private final String upstream;
    private final Loop loop;
    private final RecordStore store;
    private final DueWorker worker;
    private final DeferredHost host;
    private final DeferredMeters meters;
    private final DeferredBacklog backlog = new DeferredBacklog();
    private final DeferredEndings endings;
    private final DeferredSender sender;
    private final DeferredIntake intake;
    private final DeferredLookup lookup;
    private final CallbackSender callbacks;
    private final WaitingCalls waiting;
    private @Nullable DeferredRoutes routes;
    private long nextSweep = Long.MIN_VALUE;
    private boolean inUse;
    private boolean closed;

    public DeferredCalls(
            String upstream,
            Loop loop,
            RecordJournal journal,
            DueWorker worker,
            DeferredClaims claims,
            DeferredHost host,
            Events events,
            MeterRegistry registry) {
        this.upstream = upstream;
        this.loop = loop;
        this.store = journal.store();
        this.worker = worker;
        this.host = host;
        meters = new DeferredMeters(upstream, loop, registry, events);
        endings = new DeferredEndings(loop, journal, meters);
        sender = new DeferredSender(loop, store, claims, endings, host, meters);
        intake = new DeferredIntake(store, worker, claims, () -> DeferredCallId.newToken(host.random()), route -> {
            meters.accepted();
            sender.wake(route);
        });
        lookup = new DeferredLookup(loop, journal, endings, backlog);
        callbacks = new CallbackSender(loop, journal, host, meters);
        waiting = new WaitingCalls(upstream, store, worker, endings);
        worker.add(callbacks);
        worker.onPoll(this::polled);
    }

    /** Gives what must be told of each keyed route, and answers with the route's first stage. */
    public Function<KeyedRoute, Stage> prepare(Upstream settings, PolicyChange change) {
        DeferredRoutes next = new DeferredRoutes(settings);
        change.onCommit(() -> {
            routes = next;
            sender.follow(next);
            callbacks.follow(settings);
            if (settings.routes().stream().anyMatch(route -> route.deferred() != null)) {
                use();
            }
        });
        return keyed -> {
            next.add(keyed);
            return keyed.route().deferred() == null
                    ? keyed.stage()
                    : new DeferringStage(
                            loop, intake, lookup, keyed, settings.endpoint().replacedHeaders(), host.encryptsRecords());
        };
    }

    public DeferredLookup lookup() {
        return lookup;
    }

    public WaitingCalls waiting() {
        return waiting;
    }

    public @Nullable DeferredStatus report() {
        return inUse ? backlog.status() : null;
    }

    public List<Finding> findings() {
        Stream<Finding> ofCalls = backlog.status().routes().stream()
                .filter(route -> closed || route.stranded())
                .map(this::stranded);
        Stream<Finding> ofCallbacks = DeferredBacklog.routesOn(worker.backlog(), DuePlace.CALLBACK)
                .filter(route -> !closed)
                .flatMap(route -> callbacks.failure(route).map(cause -> failingCallbacks(route, cause)).stream());
        return Stream.concat(ofCalls, ofCallbacks).toList();
    }

    /** Takes no more calls, and completes when this replica holds none. */
    public Future<Void> drain() {
        return sender.stop();
    }

    /** The upstream has left the policy. */
    public void close() {
        closed = true;
        sender.stop();
        if (backlog.status().waiting() > 0) {
            meters.upstreamRemoved(backlog.status().waiting());
        }
    }

    private Finding stranded(RouteBacklog route) {
        String cause = closed ? "the upstream has left the policy." : "the policy has no keyed route for them.";
        return Finding.about(
                        upstream,
                        Finding.Severity.CRITICAL,
                        "Deferred calls of " + upstream + " on the route " + route.route() + " are stranded, because "
                                + cause + " Waiting: " + route.waiting() + ".")
                .withCode("stranded")
                .withAdvice(
                        closed
                                ? "Put the upstream back to send or withdraw them."
                                : "Put the route back, or withdraw them. Otherwise they expire unsent.");
    }

    private Finding failingCallbacks(String route, String cause) {
        return Finding.about(
                        upstream,
                        Finding.Severity.WARNING,
                        "Callbacks of " + upstream + " on the route " + route + " fail. " + cause)
                .withCode("callbacks-failing")
                .withAdvice("Check the receiver and deferred.callback. Each result is tried for a day.");
    }

    private void use() {
        if (!inUse) {
            inUse = true;
            meters.register(backlog::status);
        }
    }

    private void polled(RecordStore.Backlog polled) {
        DeferredRoutes current = routes;
        if (current == null || closed) {
            return;
        }
        if (loop.millis() >= nextSweep) {
            nextSweep = loop.millis() + SWEEP_MILLIS;
            DeferredBacklog.routesOn(polled, DuePlace.WAITING).forEach(sender::wake);
            Stream.of(DuePlace.WAITING, DuePlace.TAKEN)
                    .forEach(kind ->
                            DeferredBacklog.routesOn(polled, kind).forEach(route -> endings.sweep(kind + route)));
        }
        backlog.update(polled, store.now(), current, sender::isStranded);
        if (backlog.status().waiting() + backlog.status().callbacks() > 0) {
            use();
        }
    }
}
