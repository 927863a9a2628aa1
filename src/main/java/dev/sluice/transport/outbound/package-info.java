/**
 * The HTTP/1.1 and HTTP/2 client that writes calls to partners, and reports for each whether it may have been
 * processed. Each event loop has its own pool of connections, so a call never changes threads.
 *
 * <p>Read {@link dev.sluice.transport.outbound.OutboundExchange} first.
 */
package dev.sluice.transport.outbound;
