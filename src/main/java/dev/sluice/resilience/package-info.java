/**
 * What Sluice does about a failing partner: retries ({@link dev.sluice.resilience.RetryStage}, to be read first) and
 * circuit breakers. Calls run on their own event loops, and the breakers are shared by all of them.
 */
package dev.sluice.resilience;
