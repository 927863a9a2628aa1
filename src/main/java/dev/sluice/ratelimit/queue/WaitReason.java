package dev.sluice.ratelimit.queue;

import dev.sluice.cluster.roster.Roster;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.ratelimit.pause.Pauses;
import dev.sluice.ratelimit.rules.CeilingSteps;
import dev.sluice.ratelimit.rules.LimitWindow;
import org.jspecify.annotations.Nullable;

/**
 * Why calls must wait. Times are local.
 *
 * @param key names the line of calls that wait for the same thing; for a full log, the log's key
 * @param limit the limit that a refusal names
 * @param due no call passes before this, and the ledger is asked again then
 * @param sure the first call can pass by this
 * @param count at most so many slots pass in each {@code window} from then on
 */
public record WaitReason(
        String key,
        Problem problem,
        String cause,
        @Nullable String limit,
        long due,
        long sure,
        long count,
        long window) {
    public static final String CONCURRENCY = "(concurrency)";

    /** Slots that may have been spent unseen are reported as spent if they leave the window within this time. */
    public static final long BRIEF = 10_000;

    /** How often to look whether a call has finished at another replica. */
    private static final long CONCURRENCY_POLL = 20;

    private static final long REDIS_POLL = 100;

    public static WaitReason pause(String pauseKey, long until) {
        String cause =
                pauseKey.equals(Pauses.ALL) ? "Calls to this upstream are paused" : "Calls like this one are paused";
        return new WaitReason("(pause)" + pauseKey, Problem.UPSTREAM_PAUSED, cause, null, until, until, 1, 0);
    }

    /** Nothing says when a call will finish, so {@code likelyWait} only advises a refused caller. */
    public static WaitReason concurrency(long now, long likelyWait) {
        String cause = "The upstream has as many calls in flight as its concurrency allows";
        long due = now + CONCURRENCY_POLL;
        return new WaitReason(CONCURRENCY, Problem.RATE_LIMITED, cause, "concurrency", due, due + likelyWait, 1, 0);
    }

    /** {@code allowed} is what the window holds for this replica's calls. */
    public static WaitReason spent(String key, LimitWindow window, long due, long sure, long allowed) {
        String cause = "The limit of " + window.limit().rate().text() + " is used up";
        return new WaitReason(
                key, Problem.RATE_LIMITED, cause, window.label(), due, sure, Math.max(1, allowed), window.length());
    }

    /** Without Redis, a long limit is spent at no more than {@code perSecond} on this replica. */
    public static WaitReason paced(String key, LimitWindow window, long due, long sure, long perSecond) {
        String cause = "Without Redis, this replica may use " + perSecond + " a second of the limit of "
                + window.limit().rate().text();
        return new WaitReason(
                key, Problem.RATE_LIMITED, cause, window.label(), due, sure, perSecond, CeilingSteps.RATE_WINDOW);
    }

    public static WaitReason spread(String key, LimitWindow window, long due, long spreadMicros) {
        String cause = "Calls are spread evenly over the limit of "
                + window.limit().rate().text();
        long perSecond = 1_000_000 / spreadMicros;
        return perSecond > 1000
                ? new WaitReason(key, Problem.RATE_LIMITED, cause, window.label(), due, due, perSecond + 1, 1000)
                : new WaitReason(key, Problem.RATE_LIMITED, cause, window.label(), due, due, 1, spreadMicros / 1000);
    }

    /** The limit may well have room, but only Redis could tell. Calls wait for it until their own deadline. */
    public static WaitReason uncountable(String key, LimitWindow window, long now, long due) {
        String cause =
                "The limit of " + window.limit().rate().text() + " cannot be counted until Redis has its state again";
        long poll = Math.min(due, now + REDIS_POLL);
        return new WaitReason(
                "(redis)" + key, Problem.STATE_UNAVAILABLE, cause, window.label(), poll, now + Roster.LEASE, 1, 0);
    }

    /** The earliest time at which a call with so many slots ahead of it can pass. */
    long earliestTurn(long slotsAhead) {
        return due + slotsAhead / count * window;
    }

    /** Refuses a call whose turn would come at {@code turn}. */
    public Refusal refusal(long now, long turn) {
        String detail =
                cause + ", and this call cannot have its turn within its max-wait. Send it again after Retry-After.";
        return new Refusal(problem, detail, Math.max(1, turn + sure - due - now)).withLimit(limit);
    }
}
