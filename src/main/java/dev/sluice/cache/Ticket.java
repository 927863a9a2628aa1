package dev.sluice.cache;

/**
 * A moment, as each of the parties to a purge tells time. What was loaded after it is ended by any later purge.
 *
 * @param purges how many purges this replica had heard of
 * @param stamp Redis's microseconds, or an earlier time if Redis was not reached
 * @param millis this replica's clock
 */
record Ticket(long purges, long stamp, long millis) {}
