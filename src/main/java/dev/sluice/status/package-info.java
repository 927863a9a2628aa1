/**
 * What a replica says about itself in {@code /admin/status}, as immutable records that any thread may read. Each
 * record writes its own JSON, and reads that of a peer, which may run an older or newer release. Read {@link
 * dev.sluice.status.ReplicaStatus} first.
 */
package dev.sluice.status;
