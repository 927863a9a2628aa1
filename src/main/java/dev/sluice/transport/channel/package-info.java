/**
 * What the caller's side and the partner's side of the proxy both need: a cheap timeout and the rules for hop-by-hop
 * headers, on a connection's event loop, and the report of a certificate's expiry, on the coordinator.
 *
 * <p>Read {@link dev.sluice.transport.channel.HopByHopHeaders} first.
 */
package dev.sluice.transport.channel;
