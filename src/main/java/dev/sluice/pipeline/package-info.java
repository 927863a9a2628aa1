/**
 * The life of a call between its two sockets. A {@link dev.sluice.pipeline.Stage} handles a call once; an
 * {@link dev.sluice.pipeline.Attempt}, which is the class to read first, handles one try to send it. Everything here
 * runs on the event loop that accepted the call.
 */
package dev.sluice.pipeline;
