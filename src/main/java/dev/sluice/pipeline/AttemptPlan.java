package dev.sluice.pipeline;

import dev.sluice.core.Message;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one policy asks of each attempt on one route.
 *
 * @param guards in the order in which they are acquired
 * @param variables the route's path variables, if the call was first routed under another policy
 */
public record AttemptPlan(
        List<Guard> guards,
        PartnerTransport transport,
        long timeoutMillis,
        @Nullable Map<String, String> variables) {

    /** Finds the plan for a request under the policy that is in force now. */
    @FunctionalInterface
    public interface Source {
        /** Throws a {@link dev.sluice.core.Refusal} if that policy has no route for the request. */
        AttemptPlan current(Message request);
    }

    public AttemptPlan withVariables(Map<String, String> matched) {
        return new AttemptPlan(guards, transport, timeoutMillis, matched);
    }

    /** Whether the permits that were acquired under {@code earlier} satisfy this plan too. */
    boolean accepts(AttemptPlan earlier) {
        if (guards.size() != earlier.guards.size()) {
            return false;
        }
        for (int i = 0; i < guards.size(); i++) {
            if (!guards.get(i).accepts(earlier.guards.get(i))) {
                return false;
            }
        }
        return true;
    }
}
