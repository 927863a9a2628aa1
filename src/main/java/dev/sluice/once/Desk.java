package dev.sluice.once;

import dev.sluice.call.Events;
import dev.sluice.call.Loop;
import dev.sluice.once.Admission.Claim;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Future;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.List;

/** One upstream's keys and locks, which outlive a reload, and what operators see of them. */
final class Desk {
    private final String upstream;
    private final Records records;
    private final Events events;
    private final MeterRegistry registry;

    private final Claims claims;
    private final Locks locks;
    private final List<Meter> meters = new ArrayList<>();
    private final Counter first;
    private final Counter resent;
    private final Counter unrecorded;
    private final Counter replayed;
    private volatile long unknown;
    private boolean counting;
    private boolean countAgain;

    Desk(Loop loop, String upstream, Records records, Events events, MeterRegistry registry) {
        this.upstream = upstream;
        this.records = records;
        this.events = events;
        this.registry = registry;

        claims = new Claims(loop, records.store(), records.journal(), records.settling(), this::turnedUnknown);
        locks = new Locks(loop, upstream, records.lockLeases(upstream), records.settling());
        first = counter("first");
        resent = counter("resent");
        unrecorded = counter("unrecorded");
        replayed = counter("replayed");
        meters.add(Gauge.builder("sluice.unknown.outcomes", () -> unknown)
                .description("Keyed calls, of all replicas, that may have been sent and wait for an operator")
                .tag("upstream", upstream)
                .register(registry));
    }

    Claims claims() {
        return claims;
    }

    Locks locks() {
        return locks;
    }

    /** Any thread may call it. */
    void count(Admission admission) {
        if (admission instanceof Claim claim) {
            (claim.unrecorded() ? unrecorded : claim.receipt().resent() ? resent : first).increment();
        } else {
            replayed.increment();
        }
    }

    /** Reads the gauge's value. While Redis is away, the last one stands. */
    void countUnknown() {
        countAgain = counting;
        if (!counting) {
            counting = true;
            records.store().countUnknown(upstream).onComplete(count -> {
                counting = false;
                if (count.succeeded()) {
                    unknown = count.result();
                }
                if (countAgain) {
                    countUnknown();
                }
            });
        }
    }

    Future<Void> restoreLeases() {
        return Future.all(claims.restoreLeases(), locks.restore()).mapEmpty();
    }

    JsonObject report() {
        return JsonObject.of(
                "unknown-outcomes", unknown, "waiting-for-key-or-lock", claims.waiting() + locks.waiting());
    }

    void close() {
        meters.forEach(registry::remove);
    }

    private void turnedUnknown(Receipt receipt) {
        String callId = new JsonObject(receipt.call()).getString("call-id");
        events.record(
                "unknown-outcome",
                upstream,
                "The outcome of call " + callId + " is unknown; its id is " + receipt.id() + ".");
        countUnknown();
    }

    private Counter counter(String result) {
        Counter counter = Counter.builder("sluice.keyed.calls")
                .description("Calls with an idempotency key that were let through or replayed")
                .tags("upstream", upstream, "result", result)
                .register(registry);
        meters.add(counter);
        return counter;
    }
}
