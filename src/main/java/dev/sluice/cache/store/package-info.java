/**
 * Keeps entries in memory and in Redis, and orders their loads against purges. Any thread may use L1; Redis is reached
 * on the coordinator. Read {@link dev.sluice.cache.store.CacheStore} first.
 */
package dev.sluice.cache.store;
