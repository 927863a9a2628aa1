package dev.sluice.ratelimit.unseen;

import dev.sluice.cluster.membership.Seat;
import dev.sluice.cluster.roster.RosterView;
import dev.sluice.core.Clock;
import dev.sluice.ratelimit.rules.LimitRules;
import dev.sluice.ratelimit.rules.LimitScope;
import dev.sluice.ratelimit.rules.LimitWindow;
import dev.sluice.ratelimit.rules.LogRef;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** How many slots each window may hold, from the rules, the seat, the snapshots and the ceilings. */
public final class WindowAllowances {
    private static final int MAX_EARLIER = 8;

    private record EarlierRules(LimitRules rules, long until) {}

    private final Seat seat;
    private final UnseenUsage unseen;
    private final GrantCeilings ceilings;
    private final LogSnapshots snapshots = new LogSnapshots();
    private final long startedAt;
    private final Deque<EarlierRules> earlier = new ArrayDeque<>();
    private LimitRules rules;
    private long withholdUntil = Long.MIN_VALUE;
    private long notWithheldUntil = Long.MIN_VALUE;

    public WindowAllowances(LimitRules rules, Seat seat, UnseenUsage unseen, Clock clock, boolean useCeilings) {
        this.rules = rules;
        this.seat = seat;
        this.unseen = unseen;
        startedAt = clock.millis();
        ceilings = new GrantCeilings(seat, clock, () -> rules().retention(), useCeilings);
    }

    public LimitRules rules() {
        return rules;
    }

    public GrantCeilings ceilings() {
        return ceilings;
    }

    public LogSnapshots snapshots() {
        return snapshots;
    }

    /** Slots that were granted unseen under the old rules may still count, so those rules are remembered. */
    public void reload(LimitRules newer, long now) {
        earlier.removeIf(old -> old.until < now);
        if (!List.copyOf(rules.scopes()).equals(List.copyOf(newer.scopes()))) {
            earlier.addFirst(new EarlierRules(rules, now + newer.retention() + Seat.LEASE));
        }
        if (earlier.size() > MAX_EARLIER) {
            earlier.removeLast();
        }
        if (rules.quota().shares() && !newer.quota().shares()) {
            // An absent seat may have used its share until now.
            withholdUntil = now + newer.retention() + Seat.LEASE;
        } else if (newer.quota().shares() && !rules.quota().shares()) {
            // Redis may have granted this seat's share to others until now.
            notWithheldUntil = now + Seat.LEASE;
        }
        rules = newer;
        snapshots.retain(newer);
    }

    /** What the shared log may hold in this window. */
    public long inRedis(LogRef log, LimitWindow window, long now) {
        RosterView view = seat.view();
        if (view.isClear()) {
            return window.count();
        }
        RosterView counted = rules.quota().shares() || now < withholdUntil ? view : view.withoutShares();
        return window.count() - unseen.inRedis(counted, state(log, window, now));
    }

    /** The part of {@link #inRedis} that is missing only because Redis has lost state. */
    public long lostInRedis(LogRef log, LimitWindow window, long now) {
        RosterView view = seat.view().withoutShares();
        return view.isClear()
                ? 0
                : unseen.inRedis(view, state(log, window, now)) - unseen.withheld(view, window.count());
    }

    /** What this replica's own log may hold in this window, at a time when Redis is still away. */
    public long onShare(LogRef log, LimitWindow window, long at) {
        WindowState state = state(log, window, at);
        if (seat.assuming()) {
            return startedAt + Seat.LEASE > state.grantedAfter() ? 0 : seat.share(window.count());
        }
        long unseenUntil = Math.max(seat.unseenUntil(), notWithheldUntil);
        return seat.share(window.count() - unseen.onShare(seat.view(), snapshots.get(log), unseenUntil, state));
    }

    /** What {@link #onShare} would be if nothing had been spent unseen. */
    public long onShareIfAllSeen(LogRef log, LimitWindow window, long at) {
        LogSnapshot snapshot = snapshots.get(log);
        return seat.share(window.count() - (snapshot == null ? 0 : snapshot.countAfter(window.edge(at, seat.time()))));
    }

    /** The local time as of which the snapshots of all logs without a {@code per} are complete. */
    public long snapshotAt(long now) {
        return snapshots.oldest(rules.unkeyed(), now, startedAt - rules.retention());
    }

    private WindowState state(LogRef log, LimitWindow window, long at) {
        List<LimitScope> versions = new ArrayList<>(List.of(log.scope()));
        for (EarlierRules old : earlier) {
            LimitScope before = old.rules.scope(log.scope().name());
            if (old.until >= at && before != null) {
                versions.add(before);
            }
        }
        long edge = window.edge(at, seat.time());
        return new WindowState(log, window, edge, edge - rules.lateness(), at, versions, ceilings);
    }
}
