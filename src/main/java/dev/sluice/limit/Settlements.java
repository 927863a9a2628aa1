package dev.sluice.limit;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Answers and refunds that a ledger has yet to hear of. They ride on its next request, and are never sent twice. */
final class Settlements {
    private static final int MAX_LOGS = 10_000;

    private static final class Tally {
        private final long stamp;
        private long answered;
        private long answeredAt;
        private long refunded;

        Tally(long stamp) {
            this.stamp = stamp;
        }
    }

    private final Map<Account, List<Tally>> byAccount = new LinkedHashMap<>();

    void answered(Account account, long stamp, int count, long at) {
        Tally tally = tally(account, stamp);
        tally.answeredAt = tally.answered == 0 ? at : Math.max(tally.answeredAt, at);
        tally.answered += count;
    }

    void refunded(Account account, long stamp, int count) {
        tally(account, stamp).refunded += count;
    }

    boolean isEmpty() {
        return byAccount.isEmpty();
    }

    /** The logs to settle, under today's rules: a scope from before a reload would keep too little of its log. */
    List<Account> accounts(Rules rules, int most) {
        List<Account> accounts = new ArrayList<>();
        for (Iterator<Account> next = byAccount.keySet().iterator(); next.hasNext() && accounts.size() < most; ) {
            Account granted = next.next();
            Scope scope = rules.scope(granted.scope().name());
            if (scope == null) {
                next.remove();
            } else {
                accounts.add(new Account(scope, granted.key()));
            }
        }
        return accounts;
    }

    List<Ledger.Settle> take(Account account, long now) {
        List<Tally> tallies = byAccount.remove(account);
        if (tallies == null) {
            return List.of();
        }
        tallies.sort(Comparator.comparingLong(tally -> tally.answeredAt));
        List<Ledger.Settle> settles = new ArrayList<>();
        for (Tally tally : tallies) {
            if (tally.refunded > 0) {
                settles.add(new Ledger.Settle(tally.stamp, tally.refunded, Ledger.Settle.REFUND));
            }
            if (tally.answered > 0) {
                // Both times are rounded down, so the age may be a millisecond less than their difference.
                settles.add(new Ledger.Settle(tally.stamp, tally.answered, Math.max(0, now - tally.answeredAt - 1)));
            }
        }
        return settles;
    }

    /** A slot that is never settled merely counts a little longer. */
    void clear() {
        byAccount.clear();
    }

    private Tally tally(Account account, long stamp) {
        if (byAccount.size() >= MAX_LOGS) {
            clear();
        }
        List<Tally> tallies = byAccount.computeIfAbsent(account, key -> new ArrayList<>(2));
        for (Tally tally : tallies) {
            if (tally.stamp == stamp) {
                return tally;
            }
        }
        Tally tally = new Tally(stamp);
        tallies.add(tally);
        return tally;
    }
}
