package dev.sluice.ratelimit.source;

import dev.sluice.core.Clock;
import dev.sluice.ratelimit.ledger.SlotLedger;
import dev.sluice.ratelimit.unseen.LogSnapshots;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.LongFunction;
import java.util.function.LongSupplier;

/** Puts into the shared ledger what this replica granted itself and, after a loss, what it last saw there. */
public record LedgerWriteBack(
        SlotLedger ledger, RedisSlotSource shared, FallbackSlotSource fallback, LogSnapshots snapshots, Clock clock) {
    private static final int LOGS_PER_SCRIPT = 64;

    /** Idempotent. */
    public Future<Void> run(String epoch, boolean lost, LongSupplier inFlight) {
        fallback.announceWriteBack();
        List<LongFunction<SlotLedger.History>> histories = fallback.histories();
        if (lost) {
            histories.addAll(snapshots.olderThan(epoch));
        }
        Future<Void> merged = Future.succeededFuture();
        for (int i = 0; i < histories.size(); i += LOGS_PER_SCRIPT) {
            var part = histories.subList(i, Math.min(histories.size(), i + LOGS_PER_SCRIPT));
            merged = merged.compose(ignored -> {
                long now = clock.millis();
                return ledger.merge(
                        epoch, part.stream().map(history -> history.apply(now)).toList());
            });
        }
        return merged.compose(ignored -> shared.report(inFlight.getAsLong()));
    }
}
