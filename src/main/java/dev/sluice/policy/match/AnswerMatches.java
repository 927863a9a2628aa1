package dev.sluice.policy.match;

import io.vertx.core.MultiMap;
import java.util.List;

/** A list of matches, of which any may hold. */
public record AnswerMatches(List<AnswerMatch> any) {
    public static final AnswerMatches NONE = new AnswerMatches(List.of());

    public static AnswerMatches ofStatus(Integer... statuses) {
        return new AnswerMatches(List.of(AnswerMatch.ofStatus(statuses)));
    }

    public boolean isEmpty() {
        return any.isEmpty();
    }

    /** Whether the result for an answer with this head depends on its body. */
    public boolean needsBody(int status, MultiMap headers) {
        boolean needed = false;
        for (AnswerMatch match : any) {
            if (match.fitsHead(status, headers)) {
                if (!match.readsBody()) {
                    return false;
                }
                needed = true;
            }
        }
        return needed;
    }

    public boolean matches(AnswerSample answer) {
        for (AnswerMatch match : any) {
            if (match.matches(answer)) {
                return true;
            }
        }
        return false;
    }
}
