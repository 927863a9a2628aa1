/**
 * Where records are kept. A {@link dev.sluice.idempotency.store.RecordStore}, to be read first, only compares and sets;
 * the journal makes up for a store that is away or has lost data. On the coordinator.
 */
package dev.sluice.idempotency.store;
