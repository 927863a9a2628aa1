/**
 * The roster, which lists an upstream's replicas and their shares: its immutable records, the rules for changing it,
 * and its stores. The stores are used on the coordinator. Read {@link dev.sluice.cluster.roster.Roster} first.
 */
package dev.sluice.cluster.roster;
