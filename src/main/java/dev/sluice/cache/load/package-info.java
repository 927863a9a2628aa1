/**
 * Answers reads from the cache, and loads what is missing once for all the calls that want it. Runs on each call's event
 * loop. Read {@link dev.sluice.cache.load.CacheReadStage} first.
 */
package dev.sluice.cache.load;
