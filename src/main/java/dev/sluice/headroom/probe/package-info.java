/**
 * Measures a database's load, from PostgreSQL or from Prometheus. Runs on the coordinator. Read
 * {@link dev.sluice.headroom.probe.LoadProbe} first.
 */
package dev.sluice.headroom.probe;
