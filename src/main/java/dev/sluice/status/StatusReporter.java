package dev.sluice.status;

/** A bean with something to say in {@code /admin/status}. */
public interface StatusReporter {
    /** Adds this bean's parts. Called on the coordinator, so it does no I/O. */
    void report(ReplicaStatus.Builder status);
}
