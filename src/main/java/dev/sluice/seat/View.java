package dev.sluice.seat;

import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What the limiter needs of a roster, with times on this replica's clock.
 *
 * @param withheld the tickets of the seats that are away
 * @param recovering whether a seat has yet to write back after a loss
 * @param gap grants that an unrestored seat may yet write back
 */
public record View(
        String epoch,
        long version,
        Tickets withheld,
        List<Estate> estates,
        boolean recovering,
        @Nullable Estate gap) {
    static final View NONE = new View("", 0, Tickets.NONE, List.of(), false, null);

    static View of(Roster roster, StoreTime time) {
        UnaryOperator<Estate> local = estate -> new Estate(
                estate.tickets(), time.earliestLocal(estate.from()), time.latestLocal(estate.to()), estate.lost());
        Estate gap = roster.recovery().gap();
        return new View(
                roster.epoch(),
                roster.version(),
                roster.withheld(),
                roster.estates().stream().map(local).toList(),
                !roster.in(Member.State.UNRESTORED).isEmpty(),
                gap == null ? null : local.apply(gap));
    }

    /** For replicas that refuse without Redis: they have no share to withhold, but Redis may have lost their grants. */
    public View withoutShares() {
        List<Estate> lost = estates.stream().filter(Estate::lost).toList();
        return new View(epoch, version, recovering ? withheld : Tickets.NONE, lost, recovering, gap);
    }
}
