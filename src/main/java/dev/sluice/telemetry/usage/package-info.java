/**
 * Daily usage by upstream, route and caller. Event loops count in memory, and the coordinator writes the totals to
 * Redis. Read {@link dev.sluice.telemetry.usage.UsageService} first.
 */
package dev.sluice.telemetry.usage;
