package dev.sluice.redis.client;

/** How long a command may take, and when the breaker around a server opens. */
public record LinkSettings(long deadlineMillis, double failureRatio, int calls, long openForMillis) {

    public LinkSettings {
        require(deadlineMillis > 0, "SLUICE_REDIS_DEADLINE must be at least 1ms");
        require(
                failureRatio > 0 && failureRatio <= 1,
                "SLUICE_REDIS_BREAKER_FAILURE_RATIO must be above 0%, up to 100%");
        require(calls > 0, "SLUICE_REDIS_BREAKER_CALLS must be at least 1");
    }

    /** How long a server may stay silent with replies outstanding, before its connection counts as dead. */
    long silenceMillis() {
        return Math.max(1000, 3 * deadlineMillis);
    }

    private static void require(boolean holds, String message) {
        if (!holds) {
            throw new IllegalArgumentException(message);
        }
    }
}
