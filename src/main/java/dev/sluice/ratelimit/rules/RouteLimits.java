package dev.sluice.ratelimit.rules;

import dev.sluice.core.Digest;
import dev.sluice.core.Message;
import dev.sluice.core.Priority;
import dev.sluice.core.Refusal;
import dev.sluice.policy.model.PauseRule;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.select.Selector;
import dev.sluice.ratelimit.pause.Pauses;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The limits and pauses that apply to one route's calls, under one policy. */
public final class RouteLimits {
    private final LimitRules rules;
    private final Upstream upstream;
    private final Route route;
    private final String id;
    private final List<LimitScope> scopes;
    private final List<PauseRule> keyedPauses;
    private final List<String> plainPauseKeys;
    private final boolean enforced;
    private final @Nullable SlotDemand constant;

    /** {@code pauseRules} are those of every upstream that shares these limits, since any of them can start a pause. */
    RouteLimits(LimitRules rules, Upstream upstream, Route route, List<LimitScope> scopes, List<PauseRule> pauseRules) {
        this.rules = rules;
        this.upstream = upstream;
        this.route = route;
        id = idOf(upstream, route);
        this.scopes = scopes;
        keyedPauses = pauseRules.stream().filter(rule -> rule.per() != null).toList();
        plainPauseKeys = List.of(Pauses.ALL, Pauses.keyOf(id, null, null));
        enforced = rules.quota().concurrency() > 0 || scopes.stream().anyMatch(LimitScope::enforced);
        boolean same =
                keyedPauses.isEmpty() && scopes.stream().noneMatch(scope -> scope.keyed() || scope.cost() != null);
        constant = same
                ? new SlotDemand(
                        scopes.stream()
                                .map(scope -> new SlotDemand.Cost(new LogRef(scope, scope.name()), route.cost()))
                                .toList(),
                        plainPauseKeys,
                        enforced)
                : null;
    }

    /** Names the route among those of all upstreams. */
    public String id() {
        return id;
    }

    static String idOf(Upstream upstream, Route route) {
        return upstream.name() + "/" + route.name();
    }

    /** Whether a call has nothing to ask for while nothing is paused. */
    public boolean unlimited() {
        return scopes.isEmpty() && !enforced;
    }

    /** Throws a {@link Refusal} if an enforced limit cannot read the message, or its cost is unusable. */
    public SlotDemand demand(Message message, Priority priority) {
        if (constant != null) {
            return constant;
        }
        double reserve = priority == Priority.HIGH ? 0 : rules.quota().reserve();
        List<SlotDemand.Cost> costs = new ArrayList<>(scopes.size());
        for (LimitScope scope : scopes) {
            String key = logKey(scope, message);
            long slots = CallCosts.of(scope, route, message, reserve);
            if (slots > 0) {
                costs.add(new SlotDemand.Cost(new LogRef(scope, key), slots));
            }
        }
        List<String> pauseKeys = keyedPauses.isEmpty() ? plainPauseKeys : new ArrayList<>(plainPauseKeys);
        for (PauseRule rule : keyedPauses) {
            pauseKeys.add(Pauses.keyOf(rule.routeOnly() ? id : null, rule.per(), message));
        }
        return new SlotDemand(costs, pauseKeys, enforced);
    }

    private static String logKey(LimitScope scope, Message message) {
        Selector per = scope.per();
        try {
            return per == null ? scope.name() : scope.name() + ":" + Digest.of(per.pick(message));
        } catch (Refusal unreadable) {
            if (scope.enforced()) {
                throw unreadable;
            }
            // A shadow limit holds nothing back.
            return scope.name() + ":" + Digest.of((String) null);
        }
    }

    /** The limits on the same calls under newer rules. A route that has gone keeps its own. */
    public RouteLimits under(LimitRules newer) {
        return newer.of(upstream, route);
    }

    public LimitRules rules() {
        return rules;
    }

    List<LimitScope> scopes() {
        return scopes;
    }
}
