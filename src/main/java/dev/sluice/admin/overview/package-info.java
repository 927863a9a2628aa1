/**
 * Asks every replica for its status and recent time series, and combines them into the overview and its diagnosis. The
 * asking runs on the coordinator, and the combining on a worker thread. Read {@link
 * dev.sluice.admin.overview.FleetOverview} first.
 */
package dev.sluice.admin.overview;
