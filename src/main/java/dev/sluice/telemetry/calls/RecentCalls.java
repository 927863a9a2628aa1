package dev.sluice.telemetry.calls;

import dev.sluice.core.Clock;
import dev.sluice.core.Refusal;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.CallObserver;
import jakarta.inject.Singleton;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** This replica's latest refused calls, and apart from them its unknown ones, which a flood of refusals must not evict. */
@Singleton
public final class RecentCalls implements CallObserver {
    static final int CAPACITY = 10_000;

    /** Takes no lock, since every event loop writes to it. Look-ups are rare, so they search it all. */
    private static final class RingBuffer {
        private final AtomicReferenceArray<@Nullable EndedCall> calls = new AtomicReferenceArray<>(CAPACITY);
        private final AtomicLong added = new AtomicLong();

        void add(EndedCall call) {
            calls.set((int) (added.getAndIncrement() % CAPACITY), call);
        }

        Optional<EndedCall> find(String id) {
            for (int i = 0; i < CAPACITY; i++) {
                EndedCall call = calls.get(i);
                if (call != null && call.id().equals(id)) {
                    return Optional.of(call);
                }
            }
            return Optional.empty();
        }
    }

    private final Clock clock;
    private final RingBuffer refused = new RingBuffer();
    private final RingBuffer unknown = new RingBuffer();

    RecentCalls(Clock clock) {
        this.clock = clock;
    }

    @Override
    public void ended(String upstream, String route, Call call, int status, @Nullable Refusal refusal, long tookNanos) {
        if (!call.miss() && (refusal != null || call.trace().hasInconclusiveAnswer())) {
            add(EndedCall.of(clock, upstream, route, call, status, refusal, tookNanos));
        }
    }

    @Override
    public void refusedUnrouted(@Nullable String upstream, Call call, Refusal refusal, long tookNanos) {
        add(EndedCall.of(clock, upstream, null, call, refusal.problem().status(), refusal, tookNanos));
    }

    public Optional<EndedCall> find(String id) {
        return unknown.find(id).or(() -> refused.find(id));
    }

    private void add(EndedCall call) {
        (call.outcome().equals("unknown") ? unknown : refused).add(call);
    }
}
