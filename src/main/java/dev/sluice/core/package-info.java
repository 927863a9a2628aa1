/**
 * The values and small services that every other package uses: a request ({@link dev.sluice.core.Message}), an answer, a
 * refusal, the clock and the coordinator. Each class says which threads may use it.
 */
package dev.sluice.core;
