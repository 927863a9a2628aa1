package dev.sluice.policy.model;

import java.time.Duration;

/**
 * A partner's circuit breaker.
 *
 * @param ownedByRoute false if the route shares the upstream's breaker
 */
public record BreakerSettings(double failureRatio, int calls, Duration openFor, boolean ownedByRoute) {}
