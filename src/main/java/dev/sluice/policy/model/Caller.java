package dev.sluice.policy.model;

import java.util.List;
import java.util.Set;

/**
 * A service that may call through Sluice.
 *
 * @param upstreams the names that it may use
 * @param weight its part of a limit, relative to the other callers that wait at the same priority
 */
public record Caller(String name, List<Secret> tokens, Set<String> upstreams, double weight) {}
