package dev.sluice.policy;

import java.time.Duration;

/**
 * A partner's circuit breaker.
 *
 * @param ownedByRoute false if the route shares the upstream's breaker
 */
public record Breaker(double failureRatio, int calls, Duration openFor, boolean ownedByRoute) {}
