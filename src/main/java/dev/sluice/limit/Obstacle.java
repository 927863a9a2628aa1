package dev.sluice.limit;

import dev.sluice.call.Problem;
import dev.sluice.call.Refusal;

/**
 * Why calls must wait. Times are local.
 *
 * @param key the log, pause or places that are in the way
 * @param due nothing passes before this
 * @param sure the first call can pass by this
 * @param count at most so many slots pass in each {@code window} from then on
 */
record Obstacle(String key, Problem problem, String cause, long due, long sure, long count, long window) {
    static final String PLACES = "(places)";

    /** How often to look whether another replica has given up a place. */
    private static final long PLACES_POLL = 20;

    static Obstacle pause(String pauseKey, long until) {
        return new Obstacle(
                "(pause)" + pauseKey, Problem.UPSTREAM_PAUSED, "Calls to this upstream are paused", until, until, 1, 0);
    }

    static Obstacle of(Ledger.Ask ask, Ledger.Grant grant, Round round, long now) {
        if (grant.log() == Ledger.Grant.PLACES) {
            String cause = "The upstream has as many calls in flight as its concurrency allows";
            return new Obstacle(PLACES, Problem.RATE_LIMITED, cause, now + PLACES_POLL, now + PLACES_POLL, 1, 0);
        }
        Account account = round.accounts().get(grant.log());
        long due = now + Math.max(1, grant.dueIn());
        if (grant.span() == Ledger.Grant.SPREAD) {
            long perSecond = 1_000_000 / account.scope().spreadMicros();
            long window = perSecond > 1000 ? 1000 : account.scope().spreadMicros() / 1000;
            String cause = "Calls are spread evenly over their limit";
            return new Obstacle(
                    account.key(), Problem.RATE_LIMITED, cause, due, due, perSecond > 1000 ? perSecond + 1 : 1, window);
        }
        Window window = account.scope().windows().get(grant.span());
        String cause = "The limit of " + window.limit().rate().text() + " is used up";
        // Calls that cannot fit wait apart, so that they hold up none that can.
        String key = round.logs().get(grant.log()).tooSmallFor(ask) ? account.key() + "*" + ask.cost() : account.key();
        return new Obstacle(
                key, Problem.RATE_LIMITED, cause, due, now + grant.sureIn(), window.count(), window.length());
    }

    /** The least time that passes after {@code due} before a call with so many slots ahead of it has its turn. */
    long delayBehind(long slotsAhead) {
        return slotsAhead / count * window;
    }

    Refusal refusal(long now, long slotsAhead) {
        String detail =
                cause + ", and this call cannot have its turn within its max-wait. Send it again after Retry-After.";
        return new Refusal(problem, detail, Math.max(1, sure + delayBehind(slotsAhead) - now));
    }
}
