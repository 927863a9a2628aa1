package dev.sluice.limit;

import dev.sluice.seat.Estate;
import dev.sluice.seat.Tickets;
import dev.sluice.seat.View;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How many slots of a window to count as spent although no log shows them. Only arithmetic; times are local.
 *
 * <p>The simulation overrides each of the first three methods in turn, to show that the rule in it is needed.
 */
class Caution {
    /** How long an unknown with nothing to bound it may close a window. The same as a dead replica's seat. */
    private static final long LONGEST_DOUBT = 600_000;

    private static final long SINCE_EVER = Long.MIN_VALUE / 4;

    /**
     * A window at one moment.
     *
     * @param grantedAfter slots granted before this have left the window, however late they were stamped
     * @param paces the limits that bound granting, under each policy that was in force lately
     */
    record Subject(Window window, boolean keyed, long edge, long grantedAfter, long now, List<List<Window>> paces) {}

    /** The seats that are away may use all the tickets that they last held, however many seats have come since. */
    long withheld(View view, long count) {
        return view.withheld().of(count);
    }

    /** A replica that is cut off later must not take those shares for free: their holders did not see its copy. */
    long withheldInCopy(View view, long count) {
        return withheld(view, count);
    }

    /** A dead replica's grants are forgotten, so all that it could have taken counts. */
    long estates(View view, Subject subject) {
        long spent = 0;
        for (Estate estate : view.estates()) {
            if (estate.to() > subject.grantedAfter) {
                spent += spentBy(estate, subject);
            }
        }
        return spent;
    }

    /** What to take off a limit before Redis grants from it. */
    final long inRedis(View view, Subject subject) {
        return withheld(view, subject.window.count()) + forgotten(view, subject);
    }

    /** What others have spent or may have, for a replica that knows nothing of Redis after {@code unseenUntil}. */
    final long onShare(View view, @Nullable Copy copy, long unseenUntil, Subject subject) {
        long count = subject.window.count();
        // Once Redis's last grants have left the window, everyone spends only by their own tickets.
        if (unseenUntil <= subject.grantedAfter) {
            return 0;
        }
        long away = withheldInCopy(view, count) + forgotten(view, subject);
        if (copy == null) {
            return away + most(Tickets.ALL, SINCE_EVER, unseenUntil, subject);
        }
        away = Math.max(away, withheldInCopy(copy.view(), count) + forgotten(copy.view(), subject));
        return away + copy.countAfter(subject.edge) + most(Tickets.ALL, copy.asOf(), unseenUntil, subject);
    }

    private long forgotten(View view, Subject subject) {
        Estate gap = view.gap();
        return estates(view, subject) + (gap == null ? 0 : lost(gap, subject));
    }

    /** Only the replica that asked for a {@code per} value has a copy of it, so all of that value may be missing. */
    private static long lost(Estate estate, Subject subject) {
        return most(estate.tickets(), subject.keyed ? SINCE_EVER : estate.from(), estate.to(), subject);
    }

    private static long spentBy(Estate estate, Subject subject) {
        if (estate.lost() && subject.now <= estate.to() + LONGEST_DOUBT) {
            return lost(estate, subject);
        }
        Window window = subject.window;
        boolean bounded =
                subject.paces.stream().flatMap(List::stream).anyMatch(other -> other.length() < window.length());
        if (bounded) {
            return most(estate.tickets(), estate.from(), estate.to(), subject);
        }
        if (estate.lost()) {
            return 0;
        }
        // With nothing shorter to bound the unseen, the replica itself took this window to be full for one length.
        long from = window.fixed() ? estate.from() : estate.from() + window.length();
        return from < estate.to() ? most(estate.tickets(), from, estate.to(), subject) : 0;
    }

    /** The most slots, still in the window, that the holders of {@code tickets} can have had between two times. */
    private static long most(Tickets tickets, long from, long to, Subject subject) {
        long millis = to - Math.max(from, subject.grantedAfter);
        if (millis <= 0) {
            return 0;
        }
        long loosest = 0;
        for (List<Window> pace : subject.paces) {
            long tightest = Ledger.UNLIMITED;
            for (Window limit : pace) {
                tightest = Math.min(tightest, limit.most(millis, tickets.of(limit.count())));
            }
            loosest = Math.max(loosest, tightest);
        }
        return Math.min(loosest, tickets.of(subject.window.count()));
    }
}
