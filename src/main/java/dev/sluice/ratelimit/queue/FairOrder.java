package dev.sluice.ratelimit.queue;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiConsumer;

/**
 * The order of the calls in one line: self-clocked weighted fair queueing, over all replicas.
 *
 * <p>Each call gets a tag when it joins, and lower tags go first. A call's size is its slots divided by its weight. The
 * first waiting call of a flow is tagged one size after the front of the line. A further one is tagged as far after the
 * flow's first as all the flow's waiting calls are large. So a flood's tags run far ahead, a quiet flow's stay at the
 * front, and flows that stay busy are served in proportion to their weights. The front and a flow's calls include those
 * at other replicas, which makes tags comparable everywhere. A flow is forgotten as soon as none of its calls waits.
 *
 * <p>A call that leaves unserved must not cost its flow a turn, or a flow whose calls expire would never be served. So
 * its tag passes to the flow's next call, that one's to the next, and so on.
 */
final class FairOrder {
    /** Bounds the work of placing or reporting a call in a very long line. Beyond it, counts are estimates. */
    private static final int MOST_COUNTED = 512;

    private static final int MOST_REPORTED_FLOWS = 32;

    private static final class Backlog {
        private final TreeSet<Rank> ranks = new TreeSet<>();
        private final List<Double> vacatedTags = new ArrayList<>();
        private double size;
    }

    private final TreeMap<Rank, WaitingCall> calls = new TreeMap<>();
    private final Map<FlowId, Backlog> backlogs = new HashMap<>();
    private final Set<Backlog> withVacancies = new LinkedHashSet<>();
    private long slots;

    /** The rank for a call that joins now. */
    Rank rankFor(WaitingCall call, long callSlots, List<LineReport> peers) {
        FlowId flow = FlowId.of(call);
        Backlog own = backlogs.get(flow);
        double first =
                own == null ? Double.POSITIVE_INFINITY : own.ranks.first().tag();
        double size = own == null ? 0 : own.size;
        Rank head = calls.ceilingKey(new Rank(call.precedence(), Double.NEGATIVE_INFINITY, 0));
        double front = head != null && head.precedence() == call.precedence() ? head.tag() : Double.POSITIVE_INFINITY;
        for (LineReport peer : peers) {
            front = Math.min(front, peer.front(call.precedence()));
            LineReport.FlowBacklog there = peer.flows().get(flow);
            if (there != null) {
                first = Math.min(first, there.firstTag());
                size += there.size();
            }
        }
        double tag = Double.isFinite(first)
                ? Math.max(first + size, own == null ? first : own.ranks.last().tag())
                : (Double.isFinite(front) ? front : 0) + callSlots / call.flow().weight();
        return new Rank(call.precedence(), tag, call.arrival());
    }

    void add(WaitingCall call, WaitingCall.Position position) {
        calls.put(position.rank(), call);
        slots += position.slots();
        Backlog backlog = backlogs.computeIfAbsent(FlowId.of(call), flow -> new Backlog());
        backlog.ranks.add(position.rank());
        backlog.size += position.slots() / call.flow().weight();
    }

    /** With {@code passOnTag}, the call's tag goes to its flow at the next {@link #fillVacancies}. */
    void remove(WaitingCall call, WaitingCall.Position position, boolean passOnTag) {
        calls.remove(position.rank());
        slots -= position.slots();
        backlogs.computeIfPresent(FlowId.of(call), (flow, backlog) -> {
            backlog.ranks.remove(position.rank());
            backlog.size -= position.slots() / call.flow().weight();
            if (backlog.ranks.isEmpty()) {
                withVacancies.remove(backlog);
                return null;
            }
            if (passOnTag && position.rank().tag() < backlog.ranks.last().tag()) {
                backlog.vacatedTags.add(position.rank().tag());
                withVacancies.add(backlog);
            }
            return backlog;
        });
    }

    /** Moves calls up into the tags that others of their flow have left, and tells {@code moved} each one's old rank. */
    void fillVacancies(BiConsumer<WaitingCall, Rank> moved) {
        for (Backlog backlog : withVacancies) {
            PriorityQueue<Double> free = new PriorityQueue<>(backlog.vacatedTags);
            backlog.vacatedTags.clear();
            for (Rank old : List.copyOf(backlog.ranks)) {
                if (free.element() < old.tag()) {
                    Rank rank = new Rank(old.precedence(), free.remove(), old.arrival());
                    free.add(old.tag());
                    WaitingCall call = Objects.requireNonNull(calls.remove(old));
                    WaitingCall.Position position = Objects.requireNonNull(call.position());
                    call.moveTo(new WaitingCall.Position(position.line(), rank, position.slots()));
                    calls.put(rank, call);
                    backlog.ranks.remove(old);
                    backlog.ranks.add(rank);
                    moved.accept(call, old);
                }
            }
        }
        withVacancies.clear();
    }

    NavigableMap<Rank, WaitingCall> calls() {
        return calls;
    }

    /** The slots of this replica's calls before a rank. Most ranks are near one end, so it counts from both at once. */
    long slotsBefore(Rank rank) {
        Iterator<WaitingCall> before = calls.headMap(rank).values().iterator();
        Iterator<WaitingCall> after = calls.tailMap(rank).values().iterator();
        long ahead = 0;
        long behind = 0;
        for (int i = 0; i < MOST_COUNTED && before.hasNext(); i++) {
            if (!after.hasNext()) {
                return slots - behind;
            }
            ahead += slotsOf(before.next());
            behind += slotsOf(after.next());
        }
        return ahead;
    }

    /** The line in brief: its first calls one by one, and later ones in ever longer runs. */
    LineReport report() {
        List<LineReport.Run> runs = new ArrayList<>();
        Map<FlowId, LineReport.FlowBacklog> flows = new HashMap<>();
        long reported = 0;
        int counted = 0;
        int runEnd = 0;
        for (Map.Entry<Rank, WaitingCall> entry : calls.entrySet()) {
            Rank rank = entry.getKey();
            if (counted == MOST_COUNTED) {
                Rank last = calls.floorKey(new Rank(rank.precedence(), Double.POSITIVE_INFINITY, 0));
                runs.add(new LineReport.Run(rank.precedence(), rank.tag(), last.tag(), slots - reported));
                break;
            }
            long callSlots = slotsOf(entry.getValue());
            LineReport.Run open = counted < runEnd ? runs.get(runs.size() - 1) : null;
            if (open != null && open.precedence() == rank.precedence()) {
                runs.set(
                        runs.size() - 1,
                        new LineReport.Run(rank.precedence(), open.firstTag(), rank.tag(), open.slots() + callSlots));
            } else {
                runs.add(new LineReport.Run(rank.precedence(), rank.tag(), rank.tag(), callSlots));
                runEnd = counted + 1 + counted / 8;
            }
            if (flows.size() < MOST_REPORTED_FLOWS) {
                flows.computeIfAbsent(
                        FlowId.of(entry.getValue()),
                        flow -> new LineReport.FlowBacklog(
                                rank.tag(), Objects.requireNonNull(backlogs.get(flow)).size));
            }
            reported += callSlots;
            counted++;
        }
        return new LineReport(runs, flows);
    }

    static long slotsOf(WaitingCall call) {
        return Objects.requireNonNull(call.position()).slots();
    }
}
