package dev.sluice.cache.store;

/**
 * A moment, on each of the three clocks by which loads and purges are ordered. An entry is invalid once one of its tags
 * is purged after its load began.
 *
 * @param purges the number of the last purge that this replica knew of
 * @param redisMicros Redis's clock, or an earlier time if Redis was not reached
 * @param millis this replica's clock
 */
public record PurgeVersion(long purges, long redisMicros, long millis) {}
