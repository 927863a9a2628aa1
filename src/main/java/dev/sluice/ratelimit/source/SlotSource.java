package dev.sluice.ratelimit.source;

import dev.sluice.ratelimit.ledger.PendingSettlements;
import dev.sluice.ratelimit.ledger.SlotLedger;
import dev.sluice.ratelimit.queue.GrantBatch;
import dev.sluice.ratelimit.queue.ReleaseForecast;
import dev.sluice.ratelimit.queue.WaitReason;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where slots come from for now: the shared ledger, or this replica's share. */
public interface SlotSource {
    /**
     * What came of a batch.
     *
     * @param reasons for each ask, why its next call must wait; null if none must, or if it only waits for the other
     *     replicas to learn of a higher ceiling
     * @param forecasts for each log; null where none was asked for
     */
    record Outcome(
            SlotLedger.Reply reply, List<@Nullable WaitReason> reasons, List<@Nullable ReleaseForecast> forecasts) {}

    /**
     * What a replica says of itself with each request.
     *
     * @param queueReport null if it has no peers to tell
     * @param settleAll whether settlements must go now, even those of logs that no call asks for
     */
    record Load(
            long inFlight,
            long likelyConcurrencyWait,
            @Nullable Buffer queueReport,
            boolean settleAll) {}

    Future<Outcome> ask(GrantBatch batch, Load load);

    /** Whether its ledger can take a slot in this log. */
    boolean hasRoomFor(String key);

    /** Where the slots that it has just granted are settled. */
    PendingSettlements settlements();
}
