package dev.sluice.cache;

import dev.sluice.policy.Paths;
import java.util.function.UnaryOperator;

/** What an operator asks to have purged. */
public final class Purge {
    private final String what;
    private final UnaryOperator<String> mark;

    private Purge(String what, UnaryOperator<String> mark) {
        this.what = what;
        this.mark = mark;
    }

    /** A path as a person types it, with or without escapes. Any query is ignored. */
    public static Purge path(String typed) {
        return new Purge("a path", upstream -> Marks.path(upstream, Paths.asSent(typed)));
    }

    public static Purge tag(String tag) {
        return new Purge("a tag", upstream -> Marks.tag(upstream, tag));
    }

    public static Purge all() {
        return new Purge("every entry", Marks::all);
    }

    /** For the event log, which holds no paths. */
    String what() {
        return what;
    }

    String mark(String upstream) {
        return mark.apply(upstream);
    }
}
