package dev.sluice.ratelimit.rules;

/** The calls that are treated as one when waiting calls share a limit fairly: a caller's, or a {@code fair-per} value's. */
public record Flow(String name, double weight) {}
