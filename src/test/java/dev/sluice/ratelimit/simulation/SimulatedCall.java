package dev.sluice.ratelimit.simulation;

import dev.sluice.core.Clock;
import dev.sluice.core.Refusal;
import dev.sluice.ratelimit.queue.GrantedSlot;
import dev.sluice.ratelimit.queue.WaitingCall;
import java.util.function.Consumer;

/** What became of one offered call. */
final class SimulatedCall implements WaitingCall.Listener {
    private final Clock clock;
    private final Consumer<GrantedSlot> send;
    private final long offeredAt;
    private long waited = Long.MAX_VALUE;
    private boolean granted;
    private Refusal refusal;

    SimulatedCall(Clock clock, Consumer<GrantedSlot> send) {
        this.clock = clock;
        this.send = send;
        offeredAt = clock.millis();
    }

    @Override
    public void granted(GrantedSlot slot) {
        granted = true;
        waited = clock.millis() - offeredAt;
        send.accept(slot);
    }

    @Override
    public void refused(Refusal why) {
        refusal = why;
        waited = clock.millis() - offeredAt;
    }

    boolean wasGranted() {
        return granted;
    }

    Refusal refusal() {
        return refusal;
    }

    long offeredAt() {
        return offeredAt;
    }

    long waited() {
        return waited;
    }

    @Override
    public String toString() {
        return "at %d: %s after %d".formatted(offeredAt, refusal == null ? "granted" : refusal.problem(), waited);
    }
}
