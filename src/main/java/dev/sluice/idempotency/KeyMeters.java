package dev.sluice.idempotency;

import dev.sluice.core.Events;
import dev.sluice.idempotency.claim.ClaimResult;
import dev.sluice.idempotency.claim.KeyClaim;
import dev.sluice.idempotency.claim.KeyEvents;
import dev.sluice.idempotency.record.ClaimId;
import dev.sluice.idempotency.record.Fact;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyPhase;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.LongStream;

/** Turns what happens to one upstream's keys into meters and events. */
final class KeyMeters implements KeyEvents {
    private static final Duration[] SETTLE_BUCKETS = LongStream.of(2, 10, 60, 300, 900, 3600, 21_600, 86_400)
            .mapToObj(Duration::ofSeconds)
            .toArray(Duration[]::new);

    private final String upstream;
    private final MeterRegistry registry;
    private final Events events;
    private final LongSupplier storeNow;
    private final Runnable countsChanged;
    private final Map<String, Counter> keyedCalls = new HashMap<>();

    KeyMeters(String upstream, MeterRegistry registry, Events events, LongSupplier storeNow, Runnable countsChanged) {
        this.upstream = upstream;
        this.registry = registry;
        this.events = events;
        this.storeNow = storeNow;
        this.countsChanged = countsChanged;
    }

    void register(Supplier<Number> waitingForOperator, Supplier<Number> reconciling) {
        List.of("first", "resent", "unrecorded", "replayed").forEach(this::keyedCalls);
        Gauge.builder("sluice.unknown.outcomes", waitingForOperator)
                .description("Keyed calls, of all replicas, that may have been sent and wait for an operator")
                .tag("upstream", upstream)
                .register(registry);
        Gauge.builder("sluice.reconciling", reconciling)
                .description("Unknown outcomes, of all replicas, that the partner is being asked about")
                .tag("upstream", upstream)
                .register(registry);
    }

    @Override
    public KeyEvents recordingTo(Events log) {
        return new KeyMeters(upstream, registry, log, storeNow, countsChanged);
    }

    @Override
    public void admitted(ClaimResult result) {
        ClaimId claim = result instanceof KeyClaim sent ? sent.record().claim() : null;
        keyedCalls(
                        claim == null
                                ? "replayed"
                                : claim.isUnrecorded() ? "unrecorded" : claim.isResend() ? "resent" : "first")
                .increment();
    }

    @Override
    public void turnedUnknown(IdempotencyRecord record) {
        String next = record.nextAskAt() > 0 ? " The partner will be asked." : "";
        events.record(
                "unknown-outcome",
                upstream,
                "The outcome of call " + record.ofCall("call-id") + " is unknown; its id is " + record.id() + "."
                        + next);
        countsChanged.run();
    }

    @Override
    public void asked(int status) {
        Counter.builder("sluice.reconcile.asks")
                .description("Asks and cancels that were sent, by the class of their answer")
                .tags("upstream", upstream, "status", status == 0 ? "none" : status / 100 + "xx")
                .register(registry)
                .increment();
    }

    @Override
    public void settled(IdempotencyRecord unknown, KeyPhase outcome, SettledBy by, String note) {
        String how = by.name().toLowerCase(Locale.ROOT).replace('_', '-');
        String what = outcome.isFree() ? "not-executed" : outcome == KeyPhase.CANCELLED ? "cancelled" : "executed";
        long since = unknown.facts().has(Fact.UNKNOWN_SINCE)
                ? unknown.facts().number(Fact.UNKNOWN_SINCE)
                : unknown.claim().time();
        long millis = Math.max(0, storeNow.getAsLong() - since);
        Timer.builder("sluice.settled")
                .description("How long outcomes stayed unknown, by what settled them and as what")
                .tags("upstream", upstream, "by", how, "outcome", what)
                .serviceLevelObjectives(SETTLE_BUCKETS)
                .register(registry)
                .record(millis, TimeUnit.MILLISECONDS);
        String who =
                switch (by) {
                    case LATE_ANSWER -> "A late answer settled";
                    case ASK -> "An ask settled";
                    case CANCEL -> "A cancel settled";
                    case OPERATOR -> "An operator resolved";
                };
        String text = who + " the unknown outcome " + unknown.id() + " as " + what.replace('-', ' ')
                + ". It was unknown for " + millis / 1000 + " s.";
        events.record(by == SettledBy.OPERATOR ? "resolve" : "reconciled", upstream, (text + " " + note).strip());
        countsChanged.run();
    }

    @Override
    public void leftToOperator(IdempotencyRecord record, String why) {
        events.record(
                "unknown-outcome",
                upstream,
                "The unknown outcome " + record.id() + " now waits for an operator: " + why + ".");
        countsChanged.run();
    }

    private Counter keyedCalls(String result) {
        return keyedCalls.computeIfAbsent(
                result,
                ignored -> Counter.builder("sluice.keyed.calls")
                        .description("Calls with an idempotency key that were let through or replayed")
                        .tags("upstream", upstream, "result", result)
                        .register(registry));
    }
}
