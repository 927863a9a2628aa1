/**
 * Connections to PostgreSQL: its URLs, a pool whose every statement has a deadline, and the database of
 * {@code SLUICE_RECORDS_URL} with its tables. Read {@link dev.sluice.postgres.RecordsDatabase} first. On the coordinator.
 */
package dev.sluice.postgres;
