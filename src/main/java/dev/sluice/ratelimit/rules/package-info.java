/**
 * A policy's limits, arranged by the logs in which they are counted. Immutable, so any thread may use them. Read
 * {@link dev.sluice.ratelimit.rules.LimitRules} first.
 */
package dev.sluice.ratelimit.rules;
