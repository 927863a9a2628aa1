package dev.sluice.status;

import io.vertx.core.json.JsonObject;
import java.util.Comparator;
import java.util.List;

/**
 * The calls that a partner has failed since its last answer below 500. Unlike a rate, it stands until there is
 * evidence of recovery. An age is {@link #NEVER} for what has not happened.
 *
 * @param error the latest failure: a {@code Sluice-Error}, or the status that the partner gave
 */
public record FailureStreak(long count, String error, long failedMillisAgo, long answeredMillisAgo)
        implements StatusPart {

    public static final long NEVER = Long.MAX_VALUE;
    public static final FailureStreak NONE = new FailureStreak(0, "", NEVER, NEVER);

    /** The streak of all replicas: an answer to any of them ends the streaks that are older. */
    public static FailureStreak combine(List<FailureStreak> streaks) {
        long answered = streaks.stream()
                .mapToLong(FailureStreak::answeredMillisAgo)
                .min()
                .orElse(NEVER);
        List<FailureStreak> unbroken = streaks.stream()
                .filter(streak -> streak.count > 0 && streak.failedMillisAgo <= answered)
                .toList();
        FailureStreak latest = unbroken.stream()
                .min(Comparator.comparingLong(FailureStreak::failedMillisAgo))
                .orElse(NONE);
        return new FailureStreak(
                unbroken.stream().mapToLong(FailureStreak::count).sum(),
                latest.error,
                latest.failedMillisAgo,
                answered);
    }

    static FailureStreak fromJson(LenientJson json) {
        return new FailureStreak(
                json.whole("count"),
                json.text("error"),
                json.has("failed-ms-ago") ? json.whole("failed-ms-ago") : NEVER,
                json.has("answered-ms-ago") ? json.whole("answered-ms-ago") : NEVER);
    }

    @Override
    public JsonObject toJson() {
        return new JsonObject()
                .put("count", count)
                .put("error", error)
                .put("failed-ms-ago", failedMillisAgo == NEVER ? null : failedMillisAgo)
                .put("answered-ms-ago", answeredMillisAgo == NEVER ? null : answeredMillisAgo);
    }
}
