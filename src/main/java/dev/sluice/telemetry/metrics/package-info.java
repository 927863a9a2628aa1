/**
 * What is recorded when a call ends: meters, traffic counters and the access log. Runs on the call's event loop, so
 * nothing here blocks. Read {@link dev.sluice.telemetry.metrics.RouteMeters} first.
 */
package dev.sluice.telemetry.metrics;
