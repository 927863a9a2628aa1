package dev.sluice.redis;

/** Redis refused a write because it has reached its {@code maxmemory}. It is reachable, and still serves reads. */
public final class RedisFull extends RuntimeException {
    private static final long serialVersionUID = 1;

    public RedisFull() {
        super("Redis is full: it has reached its maxmemory", null, false, false);
    }
}
