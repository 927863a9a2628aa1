/**
 * The proxy ports: accepts callers' connections, reads, routes and authenticates each request, passes it to its route's
 * stages, and writes the answer. Everything about one connection happens on that connection's event loop.
 *
 * <p>Read {@link dev.sluice.transport.inbound.InboundExchange} first.
 */
package dev.sluice.transport.inbound;
