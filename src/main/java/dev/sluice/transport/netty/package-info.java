/**
 * The only code that uses Vert.x's {@code impl} classes, and the few Netty utilities that code outside {@code
 * transport} needs. An upgrade of either library is checked against this package. Its classes hold no state and run on
 * any thread.
 *
 * <p>Read {@link dev.sluice.transport.netty.EventLoops} first.
 */
package dev.sluice.transport.netty;
