package dev.sluice.seat;

/**
 * Slots that may have been granted, and that nobody will write back: at most those tickets' part, between two times.
 *
 * @param lost whether Redis may have granted them and forgotten; otherwise only a replica on its share did
 */
public record Estate(Tickets tickets, long from, long to, boolean lost) {}
