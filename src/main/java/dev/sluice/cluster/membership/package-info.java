/**
 * A replica's seat, which is its entry in one upstream's roster: heartbeats, timeouts, and the switch between Redis
 * and the replica's own share. Runs on the coordinator. Read {@link dev.sluice.cluster.membership.Seat} first.
 */
package dev.sluice.cluster.membership;
