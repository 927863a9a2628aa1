package dev.sluice.redis;

/** A script was not run, because Redis is away or the replicas are still putting its state back. */
public final class Unsettled extends RuntimeException {
    private static final long serialVersionUID = 1;

    public Unsettled() {
        super("the shared state is not settled", null, false, false);
    }
}
