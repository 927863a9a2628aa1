/**
 * Finds the route of a call. Any thread may use a table once it is built. Read
 * {@link dev.sluice.policy.route.RouteTable} first.
 */
package dev.sluice.policy.route;
