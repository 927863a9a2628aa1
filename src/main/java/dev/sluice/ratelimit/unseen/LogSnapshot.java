package dev.sluice.ratelimit.unseen;

import dev.sluice.cluster.membership.Seat;
import dev.sluice.cluster.roster.RosterView;
import dev.sluice.ratelimit.ledger.SlotLedger;
import dev.sluice.ratelimit.rules.LimitScope;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * What this replica last saw of a log in Redis, with every stamp rounded later, so that it never counts too few.
 * Times are local.
 *
 * @param asOf no slot granted before this is missing
 * @param view what the roster withheld at that time
 * @param steps newest first
 * @param detailed whether the steps were read finely enough to be worth keeping when the log grows
 */
record LogSnapshot(
        LimitScope scope, String source, long total, long asOf, RosterView view, List<Step> steps, boolean detailed) {

    /** At most {@code count} more slots, stamped no later than {@code stamp}. */
    record Step(long stamp, long count) {}

    /** How many slots were found after an edge. */
    record Probe(long edge, long used) {}

    /** Steps from counts, none of whose slots is stamped after {@code latest}. */
    static List<Step> steps(List<Probe> probes, long latest) {
        probes.sort(Comparator.comparingLong(Probe::edge).reversed());
        List<Step> steps = new ArrayList<>();
        long stamp = latest;
        long seen = 0;
        for (Probe probe : probes) {
            if (probe.used > seen) {
                steps.add(new Step(stamp, probe.used - seen));
                seen = probe.used;
            }
            stamp = probe.edge;
        }
        return steps;
    }

    /** This snapshot after the log has grown to {@code newTotal}. */
    LogSnapshot grown(long newTotal, long newAsOf, long latest) {
        List<Step> longer = new ArrayList<>(steps);
        if (newTotal > total) {
            // There can be thousands of requests between two detailed readings, so steps close in time are joined.
            boolean joins =
                    !steps.isEmpty() && newAsOf / Seat.LEASE == asOf / Seat.LEASE && steps.get(0).stamp >= newAsOf;
            longer.add(0, new Step(latest, newTotal - total + (joins ? longer.remove(0).count : 0)));
        }
        return new LogSnapshot(scope, source, newTotal, newAsOf, view, longer, true);
    }

    long countAfter(long edge) {
        long count = 0;
        for (Step step : steps) {
            count += step.stamp > edge ? step.count : 0;
        }
        return count;
    }

    boolean expired(long now) {
        return (steps.isEmpty() ? asOf : steps.get(0).stamp) + scope.keep() < now;
    }

    SlotLedger.History history(String key, long now) {
        List<SlotLedger.Batch> newest = steps.stream()
                .map(step -> new SlotLedger.Batch(now - step.stamp, step.count))
                .toList();
        return new SlotLedger.History(key, scope.keep(), source, total, newest);
    }
}
