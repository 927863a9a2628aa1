package dev.sluice.policy.model;

import dev.sluice.policy.select.Selector;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What an upstream allows over all its routes.
 *
 * @param reserve the part of each limit, from 0 to 1, that only high priority may use
 * @param concurrency 0 for no bound
 * @param shares whether a replica goes on within its share without Redis
 * @param fairPer by which waiting calls share a limit; null for their caller
 * @param limitsOf the upstream whose limits this one's calls spend as well as their own {@code limits}, and whose
 *     {@code concurrency}, queue and pauses they share
 */
public record Quota(
        List<Limit> limits,
        double reserve,
        int concurrency,
        int maxQueue,
        Duration margin,
        boolean shares,
        @Nullable Selector fairPer,
        @Nullable String limitsOf) {

    /** The slots of a limit that are open to every priority, rounded down. */
    public static long unreserved(long count, double reserve) {
        return BigDecimal.ONE
                .subtract(BigDecimal.valueOf(reserve))
                .multiply(BigDecimal.valueOf(count))
                .longValue();
    }
}
