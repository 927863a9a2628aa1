package dev.sluice.policy;

import java.util.List;
import java.util.Set;

/**
 * A service that may call through Sluice.
 *
 * @param upstreams the names that it may use
 */
public record Caller(String name, List<Secret> tokens, Set<String> upstreams) {}
