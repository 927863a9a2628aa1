/**
 * Remembers the latest calls that were refused or ended unknown, so that an operator can look one up by its id. Event
 * loops write, and any thread may read. Read {@link dev.sluice.telemetry.calls.RecentCalls} first.
 */
package dev.sluice.telemetry.calls;
