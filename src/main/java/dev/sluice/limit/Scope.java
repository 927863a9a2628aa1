package dev.sluice.limit;

import dev.sluice.call.Digest;
import dev.sluice.policy.Limit;
import dev.sluice.policy.Selector;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The limits that share a log: those of one upstream or route with the same {@code per}.
 *
 * @param name depends on neither the rates nor their order, so that an edit keeps the history
 * @param pace every enforced limit that all of these calls obey, which bounds how fast anyone can spend here
 */
record Scope(
        String name,
        @Nullable String route,
        @Nullable Selector per,
        List<Window> windows,
        List<Window> pace,
        long keep,
        long spreadMicros) {

    static Scope of(@Nullable String route, @Nullable Selector per, List<Limit> limits, List<Limit> wider) {
        String name = (route == null ? "all" : Digest.of(route))
                + (per == null ? "" : ":" + Digest.of(per.text()).substring(0, 8));
        List<Window> windows = limits.stream().map(Window::new).toList();
        List<Window> pace = Stream.concat(limits.stream(), wider.stream())
                .filter(limit -> !limit.shadow())
                .distinct()
                .map(Window::new)
                .toList();
        long spread = windows.stream()
                .filter(window -> window.limit().spread() && !window.shadow())
                .mapToLong(window -> (window.length() * 1000 + window.count() - 1) / window.count())
                .max()
                .orElse(0);
        return new Scope(
                name,
                route,
                per,
                windows,
                pace,
                windows.stream().mapToLong(Window::keep).max().orElseThrow(),
                spread);
    }

    boolean enforced() {
        for (Window window : windows) {
            if (!window.shadow()) {
                return true;
            }
        }
        return false;
    }
}
