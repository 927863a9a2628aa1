package dev.sluice.core;

/** Who goes first when calls wait, most urgent first. */
public enum Priority {
    HIGH,
    NORMAL,
    LOW;

    public boolean outranks(Priority other) {
        return compareTo(other) < 0;
    }
}
