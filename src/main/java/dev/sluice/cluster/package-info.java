/**
 * What features need to know about the other replicas: this replica's share of an amount, and whether the state Redis
 * can be trusted. The packages below implement it, and know nothing of what is shared or stored. Used on the
 * coordinator unless a method says otherwise. Read {@link dev.sluice.cluster.Fleet} first.
 */
package dev.sluice.cluster;
