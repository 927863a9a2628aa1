package dev.sluice.ratelimit.unseen;

import dev.sluice.cluster.roster.ShareSet;
import dev.sluice.ratelimit.rules.CeilingSteps;
import dev.sluice.ratelimit.rules.LimitScope;
import dev.sluice.ratelimit.rules.LimitWindow;
import dev.sluice.ratelimit.rules.LogRef;
import java.util.List;

/**
 * One window of one log at one moment, with all that bounds how much can have been granted in it. Times are local.
 *
 * @param edge slots stamped after this count
 * @param grantedAfter slots granted before this have left the window, however late they were stamped
 * @param versions the log's scope under each policy that was in force lately; the loosest decides
 */
public record WindowState(
        LogRef log,
        LimitWindow window,
        long edge,
        long grantedAfter,
        long now,
        List<LimitScope> versions,
        GrantCeilings ceilings) {

    /** The most slots, still in the window, that the limits let the holders of {@code shares} have between two times. */
    long mostByLimits(ShareSet shares, long from, long to) {
        long millis = to - Math.max(from, grantedAfter);
        long loosest = 0;
        for (int i = 0; millis > 0 && i < versions.size(); i++) {
            loosest = Math.max(loosest, versions.get(i).most(millis, shares::of));
        }
        return Math.min(loosest, shares.of(window.count()));
    }

    /** The same, for replicas that also obeyed the rate ceiling, if the scope has one. */
    long mostByRate(ShareSet shares, long from, long to) {
        long byLimits = mostByLimits(shares, from, to);
        if (byLimits == 0 || !versions.stream().allMatch(ceilings::capsRate)) {
            return byLimits;
        }
        long rate = versions.stream()
                .mapToLong(scope -> ceilings.highestRate(scope, from, to))
                .max()
                .orElseThrow();
        // A costly call inside the window may have used the seconds before the window began.
        long start = Math.max(from, grantedAfter - CeilingSteps.MOST_SECONDS_SAVED * CeilingSteps.RATE_WINDOW);
        long seconds = (to - start + CeilingSteps.RATE_WINDOW - 1) / CeilingSteps.RATE_WINDOW;
        return (long) Math.min((double) byLimits, (double) seconds * shares.of(rate));
    }

    /** The most slots, still in the window, that can have reached the log in Redis between two times. */
    long mostInRedis(long from, long to) {
        long byLimits = mostByLimits(ShareSet.ALL, from, to);
        if (log.scope().keyed()) {
            return Math.min(byLimits, highestLevel(to));
        }
        return ceilings.uncappedSince(from) ? byLimits : mostByRate(ShareSet.ALL, from, to);
    }

    /** The most slots, still in the window, that a {@code per} value's log can have held up to {@code to}. */
    long highestLevel(long to) {
        long highest = 0;
        for (LimitScope scope : versions) {
            LimitWindow same = scope.windows().stream()
                    .filter(other -> other.length() == window.length() && other.fixed() == window.fixed())
                    .filter(other -> ceilings.capsLevel(scope, other))
                    .findFirst()
                    .orElse(null);
            if (same == null || ceilings.uncappedSince(grantedAfter)) {
                return LimitWindow.UNLIMITED;
            }
            highest = Math.max(highest, ceilings.highestLevel(new LogRef(scope, log.key()), same, grantedAfter, to));
        }
        return highest;
    }

    /** Whether a ceiling lets a replica use this window as soon as it is cut off. */
    boolean hasCeiling() {
        return versions.stream().anyMatch(scope -> ceilings.capsRate(scope) || ceilings.capsLevel(scope, window));
    }

    boolean hasShorterLimit() {
        return versions.stream()
                .flatMap(scope -> scope.bounds().stream())
                .anyMatch(other -> other.length() < window.length());
    }
}
