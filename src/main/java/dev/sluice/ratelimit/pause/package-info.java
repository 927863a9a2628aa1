/**
 * Stops calls for a while when a partner or an operator says so. The guard runs on the call's context, and pauses
 * change on the coordinator. Read {@link dev.sluice.ratelimit.pause.PauseGuard} first.
 */
package dev.sluice.ratelimit.pause;
