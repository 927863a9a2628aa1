package dev.sluice.cache.purge;

import dev.sluice.cache.store.PurgeTags;
import dev.sluice.policy.syntax.PathNormalizer;
import java.util.function.UnaryOperator;

/** What an operator asks to have purged. */
public final class PurgeRequest {
    private final String what;
    private final UnaryOperator<String> purgeTag;

    private PurgeRequest(String what, UnaryOperator<String> purgeTag) {
        this.what = what;
        this.purgeTag = purgeTag;
    }

    /** A path as a person types it, with or without escapes. Any query is ignored. */
    public static PurgeRequest path(String typed) {
        return new PurgeRequest("a path", upstream -> PurgeTags.path(upstream, PathNormalizer.asSent(typed)));
    }

    public static PurgeRequest tag(String tag) {
        return new PurgeRequest("a tag", upstream -> PurgeTags.tag(upstream, tag));
    }

    public static PurgeRequest all() {
        return new PurgeRequest("every entry", PurgeTags::all);
    }

    /** Describes the purge without its path or tag, which must stay out of the event log. */
    public String what() {
        return what;
    }

    public String purgeTag(String upstream) {
        return purgeTag.apply(upstream);
    }
}
