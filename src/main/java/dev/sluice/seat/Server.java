package dev.sluice.seat;

/** What Redis says of itself. If either value has changed, it may have lost state. */
public record Server(String runId, String evictions) {}
