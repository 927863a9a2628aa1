package dev.sluice.redis;

/** A command did not run and never will, because Redis is away or the replicas are still restoring its state. */
public final class RedisNotReady extends RuntimeException {
    private static final long serialVersionUID = 1;

    public RedisNotReady() {
        super("the shared state is not settled", null, false, false);
    }
}
