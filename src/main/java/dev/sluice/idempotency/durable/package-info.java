/**
 * Records in PostgreSQL, and their copies in Redis for the replicas that do not use it. Read
 * {@link dev.sluice.idempotency.durable.PostgresRecordStore} first, then
 * {@link dev.sluice.idempotency.durable.PairedRecordStore}. On the coordinator.
 */
package dev.sluice.idempotency.durable;
