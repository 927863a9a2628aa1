package dev.sluice.policy;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;

/**
 * What an upstream allows over all its routes.
 *
 * @param reserve the part of each limit, from 0 to 1, that only high priority may use
 * @param concurrency 0 for no bound
 * @param shares whether a replica goes on within its share without Redis
 */
public record Quota(
        List<Limit> limits, double reserve, int concurrency, int maxQueue, Duration margin, boolean shares) {

    /** The slots of a limit that are open to every priority, rounded down. */
    public static long unreserved(long count, double reserve) {
        return BigDecimal.ONE
                .subtract(BigDecimal.valueOf(reserve))
                .multiply(BigDecimal.valueOf(count))
                .longValue();
    }
}
