package dev.sluice.policy.model;

import java.util.List;

/**
 * A person or program that may use the admin API and the console under its own name.
 *
 * @param readOnly whether it may only read
 */
public record Operator(String name, List<Secret> tokens, boolean readOnly) {}
