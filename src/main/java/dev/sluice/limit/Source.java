package dev.sluice.limit;

import io.vertx.core.Future;

/** Where slots come from for now: the shared ledger, or this replica's share. */
interface Source {

    /** Asks for the round's calls, with {@code inFlight} calls of this replica under way. */
    Future<Ledger.Reply> ask(Round round, long inFlight);

    /** Whether its ledger can take a slot in this log. */
    boolean hasRoomFor(String key);

    /** Where the slots that it has just granted are settled. */
    Settlements settlements();
}
