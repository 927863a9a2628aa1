package dev.sluice.limit;

import dev.sluice.seat.Seat;
import dev.sluice.seat.View;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * What this replica last saw of a log in Redis, rounded against itself. Times are local.
 *
 * @param asOf no slot granted before this is missing
 * @param view what the roster withheld at that time
 * @param steps newest first
 * @param outlined whether the steps were read finely enough to be worth keeping when the log grows
 */
record Copy(Scope scope, String source, long total, long asOf, View view, List<Step> steps, boolean outlined) {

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

    /** This copy after the log has grown to {@code newTotal}. */
    Copy grown(long newTotal, long newAsOf, long latest) {
        List<Step> longer = new ArrayList<>(steps);
        if (newTotal > total) {
            // Rounds come by the thousand between two outlines, so near steps join.
            boolean joins =
                    !steps.isEmpty() && newAsOf / Seat.LEASE == asOf / Seat.LEASE && steps.get(0).stamp >= newAsOf;
            longer.add(0, new Step(latest, newTotal - total + (joins ? longer.remove(0).count : 0)));
        }
        return new Copy(scope, source, newTotal, newAsOf, view, longer, true);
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

    Ledger.History history(String key, long now) {
        List<Ledger.Batch> newest = steps.stream()
                .map(step -> new Ledger.Batch(now - step.stamp, step.count))
                .toList();
        return new Ledger.History(key, scope.keep(), source, total, newest);
    }
}
