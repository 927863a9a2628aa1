package dev.sluice.policy;

import java.util.List;
import java.util.Set;

/**
 * A route's {@code match}.
 *
 * @param methods empty for any
 * @param segments each a literal, {@code {name}}, {@code *} or a final {@code **}
 */
public record RouteMatch(Set<String> methods, List<String> segments) {}
