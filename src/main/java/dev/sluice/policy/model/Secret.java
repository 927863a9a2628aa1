package dev.sluice.policy.model;

/** Text that must not reach a log by way of {@code toString}. */
public record Secret(String reveal) {
    @Override
    public String toString() {
        return "(secret)";
    }
}
