/**
 * Traces by OTLP. A call's spans are made on its event loop when it ends, from what its {@code CallTrace} noted, and
 * the OpenTelemetry SDK exports them from a thread of its own. Read {@link dev.sluice.telemetry.tracing.CallTracing}
 * first.
 */
package dev.sluice.telemetry.tracing;
