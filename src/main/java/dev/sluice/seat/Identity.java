package dev.sluice.seat;

/**
 * Who sits in a seat.
 *
 * @param id stays the same over a restart
 * @param incarnation does not
 * @param address the admin port, where peers ask whether this replica has Redis
 */
public record Identity(String id, String incarnation, String address) {}
