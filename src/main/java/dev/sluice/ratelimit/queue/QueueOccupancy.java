package dev.sluice.ratelimit.queue;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeSet;

/** Counts the calls that {@code max-queue} bounds, and picks the one to refuse when there are too many. */
final class QueueOccupancy {
    private static final Comparator<WaitingCall> BY_ARRIVAL = Comparator.comparingLong(WaitingCall::arrival);

    private final Map<FlowId, TreeSet<WaitingCall>> byFlow = new HashMap<>();
    private final TreeSet<TreeSet<WaitingCall>> heaviestLast =
            new TreeSet<>(Comparator.<TreeSet<WaitingCall>, Precedence>comparing(
                            calls -> calls.last().precedence())
                    .thenComparingDouble(
                            calls -> calls.size() / calls.last().flow().weight())
                    .thenComparing(TreeSet::last, BY_ARRIVAL));
    private int size;

    int size() {
        return size;
    }

    int flows() {
        return byFlow.size();
    }

    void add(WaitingCall call) {
        TreeSet<WaitingCall> calls = byFlow.computeIfAbsent(FlowId.of(call), flow -> new TreeSet<>(BY_ARRIVAL));
        if (!calls.contains(call)) {
            if (!calls.isEmpty()) {
                heaviestLast.remove(calls);
            }
            calls.add(call);
            heaviestLast.add(calls);
            size++;
        }
    }

    void remove(WaitingCall call) {
        TreeSet<WaitingCall> calls = size == 0 ? null : byFlow.get(FlowId.of(call));
        if (calls != null && calls.contains(call)) {
            heaviestLast.remove(calls);
            calls.remove(call);
            size--;
            if (calls.isEmpty()) {
                byFlow.remove(FlowId.of(call));
            } else {
                heaviestLast.add(calls);
            }
        }
    }

    /** In the lowest priority, the newest call of the flow that has the most waiting for its weight. */
    WaitingCall firstToRefuse() {
        return heaviestLast.last().last();
    }
}
