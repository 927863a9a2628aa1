package dev.sluice.idempotency.deferred;

import dev.sluice.core.Clock;
import dev.sluice.core.Loop;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.idempotency.claim.DeferredClaims;
import dev.sluice.idempotency.claim.KeyClaim;
import dev.sluice.idempotency.record.Deferral;
import dev.sluice.idempotency.record.DuePlace;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.idempotency.record.StoredRequests;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.idempotency.store.StoredRecord;
import dev.sluice.policy.model.Route;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Takes one upstream's deferred calls in the order of their acceptance, and sends them. On the coordinator.
 *
 * <p>Each route has a line in the store. Lines of one priority whose routes have no limit or lock of their own wait for
 * the same slots, so they are read as one. A refusal holds a line back for a moment, and keeps its order.
 */
final class DeferredSender {
    private static final int MOST_UNDER_WAY = 2048;
    private static final long MOST_BYTES_UNDER_WAY = 32 << 20;
    private static final long FIRST_HOLD_MILLIS = 250;
    private static final long RECHECK_MILLIS = 1000;
    private static final long LONGEST_HOLD_MILLIS = 4000;

    /** Where calls wait by value, this many are taken at once, so that one value does not stop the others. */
    private static final int BY_VALUE_WINDOW = 64;

    private static final class Line {
        private final String route;
        private boolean mayHaveCalls;
        private boolean stranded;
        private long heldUntil = Long.MIN_VALUE;
        private int holds;

        Line(String route) {
            this.route = route;
        }
    }

    /** The lines that are read as one. */
    private static final class LineGroup {
        private final SendWindow window;
        private boolean reading;
        private int largestRequest = 1;

        LineGroup(Clock clock) {
            window = new SendWindow(clock);
        }
    }

    private final Loop loop;
    private final RecordStore store;
    private final DeferredClaims claims;
    private final DeferredEndings endings;
    private final DeferredHost host;
    private final DeferredMeters meters;
    private final Map<String, Line> lines = new HashMap<>();
    private final Map<String, LineGroup> groups = new HashMap<>();
    private final Map<DeferredSend, Future<Void>> underWay = new HashMap<>();
    private final Set<Future<Void>> reads = new HashSet<>();
    private long bytesUnderWay;
    private @Nullable DeferredRoutes routes;

    DeferredSender(
            Loop loop,
            RecordStore store,
            DeferredClaims claims,
            DeferredEndings endings,
            DeferredHost host,
            DeferredMeters meters) {
        this.loop = loop;
        this.store = store;
        this.claims = claims;
        this.endings = endings;
        this.host = host;
        this.meters = meters;
    }

    void follow(DeferredRoutes next) {
        routes = next;
        lines.values().forEach(line -> line.heldUntil = Long.MIN_VALUE);
    }

    /** The route's line has calls. */
    void wake(String route) {
        Line line = lines.computeIfAbsent(route, Line::new);
        line.mayHaveCalls = true;
        fill(line);
    }

    boolean isStranded(String route) {
        return lines.containsKey(route) && lines.get(route).stranded;
    }

    /** Takes no more calls, puts back those that still wait, and completes when the written ones have ended. */
    Future<Void> stop() {
        routes = null;
        underWay.keySet().forEach(DeferredSend::stopWaiting);
        return Future.join(List.copyOf(reads))
                .transform(read -> Future.join(List.copyOf(underWay.values())))
                .mapEmpty();
    }

    private void fill(Line line) {
        DeferredRoutes current = routes;
        if (current == null || !isReady(line)) {
            return;
        }
        String name = groupOf(line, current);
        LineGroup group = groups.computeIfAbsent(name, ignored -> new LineGroup(loop));
        int room = group.reading ? 0 : room(group, current.named(line.route), current);
        if (room <= 0) {
            return;
        }
        List<Line> members = lines.values().stream()
                .filter(other -> isReady(other) && groupOf(other, current).equals(name))
                .toList();
        group.reading = true;
        Future<Void> read = Future.all(
                        members.stream().map(member -> head(member, room)).toList())
                .compose(heads -> takeAll(
                        group,
                        heads.<List<IdempotencyRecord>>list().stream()
                                .flatMap(List::stream)
                                .sorted(Comparator.comparingLong(
                                        record -> record.due().order()))
                                .limit(room)
                                .toList()));
        reads.add(read);
        read.onComplete(done -> {
            reads.remove(read);
            group.reading = false;
            if (done.failed()) {
                members.forEach(member -> hold(member, 0));
            }
            loop.execute(this::fillAll);
        });
    }

    private void fillAll() {
        List.copyOf(lines.values()).forEach(this::fill);
    }

    private boolean isReady(Line line) {
        return line.mayHaveCalls && loop.millis() >= line.heldUntil;
    }

    private static String groupOf(Line line, DeferredRoutes current) {
        Route route = current.named(line.route);
        return route != null && route.limits().isEmpty() && route.oneAtATime() == null
                ? route.priority().name()
                : DuePlace.WAITING + line.route;
    }

    private int room(LineGroup group, @Nullable Route route, DeferredRoutes current) {
        int narrowest = route != null && current.waitsByValue(route) ? BY_VALUE_WINDOW : 1;
        long byMemory = Math.min(
                MOST_UNDER_WAY - underWay.size(), (MOST_BYTES_UNDER_WAY - bytesUnderWay) / group.largestRequest);
        return (int) Math.min(
                byMemory,
                group.window.room(narrowest, current.upstream().quota().maxQueue()));
    }

    private Future<List<IdempotencyRecord>> head(Line line, int count) {
        line.mayHaveCalls = false;
        // Another replica's idea of the store's clock may be a little ahead of this one's.
        return store.due(DuePlace.WAITING + line.route, store.now() + store.deadlineMillis(), 0, count)
                .compose(ids -> {
                    line.mayHaveCalls |= !ids.isEmpty();
                    return store.find(ids, true);
                })
                .map(found -> {
                    List<IdempotencyRecord> records =
                            found.stream().map(StoredRecord::record).toList();
                    List<IdempotencyRecord> waiting = records.stream()
                            .filter(record -> record.phase() == KeyPhase.DEFERRED && record.deferral() != null)
                            .toList();
                    if (waiting.isEmpty() && records.stream().anyMatch(record -> record.phase() == KeyPhase.DEFERRED)) {
                        // This replica cannot decrypt them, and leaves them to one that can.
                        holdFor(line, LONGEST_HOLD_MILLIS);
                    }
                    return waiting;
                });
    }

    /** The calls start only when all are claimed, so that they reach the limiter in order whichever reply comes first. */
    private Future<Void> takeAll(LineGroup group, List<IdempotencyRecord> waiting) {
        group.largestRequest = waiting.stream()
                .mapToInt(record -> record.answer().length())
                .max()
                .orElse(group.largestRequest);
        List<Future<Optional<Runnable>>> takings =
                waiting.stream().map(record -> take(group, record)).toList();
        return Future.join(takings)
                .andThen(all -> takings.stream()
                        .filter(Future::succeeded)
                        .forEach(taken -> taken.result().ifPresent(Runnable::run)))
                .mapEmpty();
    }

    /** Gives what starts the call, if this replica has claimed it. */
    private Future<Optional<Runnable>> take(LineGroup group, IdempotencyRecord record) {
        Deferral deferral = Objects.requireNonNull(record.deferral());
        Line line = Objects.requireNonNull(lines.get(deferral.route()));
        DeferredRoutes current = routes;
        if (current == null) {
            return Future.succeededFuture(Optional.empty());
        }
        if (endings.isLate(record)) {
            return endings.expireIfLate(record)
                    .compose(standing -> endings.isLate(standing)
                            ? Future.failedFuture(DeferredResults.expired())
                            : Future.succeededFuture(Optional.empty()));
        }
        DeferredRoutes.RoutedCall routed = current.find(StoredRequests.decode(record.answer(), deferral.caller()));
        if (routed == null && !line.stranded) {
            meters.stranded(line.route);
        }
        line.stranded = routed == null;
        if (routed == null) {
            holdFor(line, LONGEST_HOLD_MILLIS);
            return Future.succeededFuture(Optional.empty());
        }

        return claims.take(record, routed.keyed().keys().stored(record, routed.message()))
                .map(taken -> taken.map(claim -> () -> send(group, line, routed, claim)));
    }

    private void send(LineGroup group, Line line, DeferredRoutes.RoutedCall routed, KeyClaim claim) {
        DeferredSend send = new DeferredSend(loop, host, routed, claim, store.now());
        int bytes = claim.record().answer().length();
        bytesUnderWay += bytes;
        group.window.taken();
        send.written().onSuccess(written -> {
            group.window.written();
            fillAll();
        });
        if (routes == null) {
            send.stopWaiting();
        }
        Future<Void> ended = send.start().compose(outcome -> settle(group, line, claim, outcome));
        underWay.put(send, ended);
        ended.onComplete(done -> {
            underWay.remove(send);
            bytesUnderWay -= bytes;
            if (!send.written().isComplete()) {
                group.window.givenBack();
            }
            fillAll();
        });
    }

    private Future<Void> settle(LineGroup group, Line line, KeyClaim claim, DeferredSend.Outcome outcome) {
        Refusal refusal = outcome.refusal();
        if (!claim.isUnsent()) {
            line.holds = 0;
            meters.sent(claim.record());
            return Future.succeededFuture();
        }
        if (refusal == null && outcome.status() != 429) {
            meters.ended("declined");
            return claim.release(DeferredResults.declined(claim.record(), outcome.answer(), loop));
        }
        if (refusal != null && isFinal(refusal)) {
            meters.ended(refusal.problem() == Problem.EXPIRED ? "expired" : "refused");
            return claim.release(DeferredResults.refused(claim.record(), refusal, loop));
        }
        long retryAfter = refusal == null ? 0 : refusal.retryAfterMillis();
        if (refusal != null && isForOneValue(refusal)) {
            // Calls with other values may have room, so this one steps out of their way.
            long deadline = Objects.requireNonNull(claim.record().deferral()).deadline();
            return claims.requeue(
                    claim,
                    Math.min(deadline, store.now() + Math.max(retryAfter, LONGEST_HOLD_MILLIS))
                            + store.deadlineMillis());
        }
        if (!claim.wasEndedElsewhere()) {
            group.window.narrow();
            hold(line, retryAfter);
        }
        return claims.requeue(claim, 0).andThen(requeued -> line.mayHaveCalls = true);
    }

    /** Whether the call would be refused however long it waited. */
    private static boolean isFinal(Refusal refusal) {
        return refusal.problem() == Problem.EXPIRED
                || (refusal.problem() == Problem.BAD_REQUEST && !refusal.isCallerLeft());
    }

    /** Whether a lock or a {@code per} limit refused the call. The status names such a limit with its selector. */
    private static boolean isForOneValue(Refusal refusal) {
        return refusal.problem() == Problem.LOCKED
                || Objects.requireNonNullElse(refusal.limit(), "").contains(" per ");
    }

    /** A hold is short even under a long pause, which an operator may lift. */
    private void hold(Line line, long retryAfterMillis) {
        long backoff = Math.min(LONGEST_HOLD_MILLIS, FIRST_HOLD_MILLIS << Math.min(line.holds, 8));
        holdFor(line, retryAfterMillis > 0 ? Math.min(retryAfterMillis, RECHECK_MILLIS) : backoff);
    }

    private void holdFor(Line line, long millis) {
        if (loop.millis() >= line.heldUntil) {
            line.holds++;
            line.heldUntil = loop.millis() + millis;
            loop.schedule(millis + 1, () -> fill(line));
        }
    }
}
