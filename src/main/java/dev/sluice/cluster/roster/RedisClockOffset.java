package dev.sluice.cluster.roster;

/** What a replica knows of Redis's clock: its distance from the replica's own lies between two bounds. */
public record RedisClockOffset(long least, long most) {

    /** From a command sent and answered at two local times, which Redis ran at {@code storeMillis}. */
    public static RedisClockOffset measured(long sentAt, long storeMillis, long receivedAt) {
        return new RedisClockOffset(storeMillis - receivedAt - 1, storeMillis - sentAt + 1);
    }

    public long earliest(long local) {
        return local + least;
    }

    public long latest(long local) {
        return local + most;
    }

    public long earliestLocal(long store) {
        return store - most;
    }

    public long latestLocal(long store) {
        return store - least;
    }
}
