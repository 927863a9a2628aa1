package dev.sluice.ratelimit.rules;

import dev.sluice.core.Digest;
import dev.sluice.policy.model.Limit;
import dev.sluice.policy.model.LimitCost;
import dev.sluice.policy.select.Selector;
import java.util.List;
import java.util.Objects;
import java.util.function.LongUnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The limits that share a log: those of one upstream or route with the same {@code per} and {@code cost}.
 *
 * @param name depends on neither the rates nor their order, so that an edit keeps the history
 * @param route null for an upstream's own limits
 * @param bounds every enforced limit that all of these calls obey, and that so bounds how fast anyone can spend here
 * @param keep for how long a slot can count in any of the windows
 * @param rateFloor the slots a second that need no announcement; 0 if the scope needs no rate ceiling
 */
public record LimitScope(
        String name,
        @Nullable String route,
        @Nullable Selector per,
        @Nullable LimitCost cost,
        List<LimitWindow> windows,
        List<LimitWindow> bounds,
        long keep,
        long spreadMicros,
        long rateFloor) {

    /** {@code limits} all have the same {@code per} and {@code cost}; {@code others} apply to the same calls. */
    static LimitScope of(@Nullable String route, List<Limit> limits, List<Limit> others) {
        Selector per = limits.get(0).per();
        LimitCost cost = limits.get(0).cost();
        String name = (route == null ? "all" : Digest.of(route))
                + (cost == null ? "" : "~" + Digest.of(cost.text()).substring(0, 8))
                + (per == null ? "" : ":" + Digest.of(per.text()).substring(0, 8));
        List<LimitWindow> windows = limits.stream().map(LimitWindow::new).toList();
        List<LimitWindow> bounds = Stream.concat(limits.stream(), others.stream())
                .filter(limit -> !limit.shadow() && Objects.equals(limit.cost(), cost))
                .filter(limit -> limit.per() == null || limit.per().equals(per))
                .distinct()
                .map(LimitWindow::new)
                .toList();
        long spread = windows.stream()
                .filter(window -> window.limit().spread() && !window.shadow())
                .mapToLong(window -> (window.length() * 1000 + window.count() - 1) / window.count())
                .max()
                .orElse(0);
        long keep = windows.stream().mapToLong(LimitWindow::keep).max().orElseThrow();
        return new LimitScope(
                name,
                route,
                per,
                cost,
                windows,
                bounds,
                keep,
                spread,
                CeilingSteps.rateFloor(per != null, windows, bounds));
    }

    /** Whether each value of a selector has a log of its own. */
    public boolean keyed() {
        return per != null;
    }

    /** The most slots that the limits let anyone spend in {@code millis}, if each allows {@code part} of its count. */
    public long most(long millis, LongUnaryOperator part) {
        long tightest = LimitWindow.UNLIMITED;
        for (LimitWindow bound : bounds) {
            tightest = Math.min(tightest, bound.most(millis, part.applyAsLong(bound.count())));
        }
        return tightest;
    }

    boolean enforced() {
        return windows.stream().anyMatch(window -> !window.shadow());
    }
}
