package dev.sluice.limit;

import dev.sluice.seat.Seat;
import dev.sluice.seat.View;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** How many slots each window may hold, from the rules, the seat and the copies. */
final class Allowances {
    private static final int MAX_FORMER = 8;

    private record Former(Rules rules, long until) {}

    private final Seat seat;
    private final Copies copies;
    private final Caution caution;
    private final long startedAt;
    private final Deque<Former> former = new ArrayDeque<>();
    private Rules rules;
    private long withholdUntil = Long.MIN_VALUE;
    private long unwithheldUntil = Long.MIN_VALUE;

    Allowances(Rules rules, Seat seat, Copies copies, Caution caution, long now) {
        this.rules = rules;
        this.seat = seat;
        this.copies = copies;
        this.caution = caution;
        this.startedAt = now;
    }

    Rules rules() {
        return rules;
    }

    /** Slots that were granted unseen under the old rules may still count, so their pace is remembered. */
    void reload(Rules newer, long now) {
        former.removeIf(old -> old.until < now);
        if (!List.copyOf(rules.scopes()).equals(List.copyOf(newer.scopes()))) {
            former.addFirst(new Former(rules, now + newer.reach() + Seat.LEASE));
        }
        if (former.size() > MAX_FORMER) {
            former.removeLast();
        }
        if (rules.quota().shares() && !newer.quota().shares()) {
            // An absent seat may have used its share until now.
            withholdUntil = now + newer.reach() + Seat.LEASE;
        } else if (newer.quota().shares() && !rules.quota().shares()) {
            // Redis may have granted this seat's share to others until now.
            unwithheldUntil = now + Seat.LEASE;
        }
        rules = newer;
    }

    /** What the shared log may hold in this window. */
    long inRedis(Scope scope, Window window, long now) {
        View view = seat.view();
        boolean calm = view.withheld().isEmpty() && view.estates().isEmpty() && view.gap() == null;
        if (calm) {
            return window.count();
        }
        View counted = rules.quota().shares() || now < withholdUntil ? view : view.withoutShares();
        return window.count() - caution.inRedis(counted, subject(scope, window, now));
    }

    /** What this replica's own log may hold in this window, at a time when Redis is still away. */
    long onShare(Account account, Window window, long at) {
        Caution.Subject subject = subject(account.scope(), window, at);
        if (seat.assuming()) {
            return startedAt + Seat.LEASE > subject.grantedAfter() ? 0 : seat.share(window.count());
        }
        long unseenUntil = Math.max(seat.unseenUntil(), unwithheldUntil);
        return seat.share(window.count() - caution.onShare(seat.view(), copies.get(account), unseenUntil, subject));
    }

    private Caution.Subject subject(Scope scope, Window window, long at) {
        List<List<Window>> paces = new ArrayList<>(List.of(scope.pace()));
        for (Former old : former) {
            Scope before = old.rules.scope(scope.name());
            if (old.until >= at && before != null) {
                paces.add(before.pace());
            }
        }
        long edge = window.edge(at, seat.time());
        return new Caution.Subject(window, scope.per() != null, edge, edge - rules.lateness(), at, paces);
    }
}
