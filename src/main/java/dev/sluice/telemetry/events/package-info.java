/**
 * The event log: kept in each replica's memory, copied to a Redis Stream that all share, and read back with filters.
 * Any thread may record; the rest runs on the coordinator. Read {@link dev.sluice.telemetry.events.EventLog} first.
 */
package dev.sluice.telemetry.events;
