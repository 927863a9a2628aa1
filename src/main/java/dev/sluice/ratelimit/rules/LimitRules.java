package dev.sluice.ratelimit.rules;

import dev.sluice.cluster.roster.Roster;
import dev.sluice.core.Digest;
import dev.sluice.core.Message;
import dev.sluice.core.Refusal;
import dev.sluice.policy.model.Caller;
import dev.sluice.policy.model.Limit;
import dev.sluice.policy.model.PauseRule;
import dev.sluice.policy.model.Quota;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.select.Selector;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The limits of an upstream, and of those that share them by {@code limits-of}. Immutable: a reload makes new rules. */
public final class LimitRules {
    private final Upstream owner;
    private final long permitLife;
    private final Map<String, Flow> callers = new HashMap<>();
    private final List<PauseRule> pauseRules;
    private final Map<String, RouteLimits> routes = new HashMap<>();
    private final Map<String, LimitScope> scopes = new LinkedHashMap<>();
    private final List<LogRef> unkeyed;
    private final long margin;
    private final long retention;
    private final long longestCall;

    /**
     * @param users the upstreams whose calls spend these limits; none if {@code owner} itself uses another's
     * @param permitLife for how long after it was asked for a slot may be used
     */
    public LimitRules(Upstream owner, List<Upstream> users, Collection<Caller> callers, long permitLife) {
        this.owner = owner;
        this.permitLife = permitLife;
        callers.forEach(caller -> this.callers.put(caller.name(), new Flow(caller.name(), caller.weight())));
        pauseRules = users.stream()
                .flatMap(user -> user.pauseOn().stream())
                .distinct()
                .toList();
        long longestMargin = owner.quota().margin().toMillis();
        long longestTimeout = 0;
        for (Upstream user : users) {
            longestMargin = Math.max(longestMargin, user.quota().margin().toMillis());
            for (Route route : user.allRoutes()) {
                RouteLimits limits = of(user, route);
                routes.put(limits.id(), limits);
                limits.scopes().forEach(scope -> scopes.putIfAbsent(scope.name(), scope));
                longestTimeout = Math.max(longestTimeout, route.timeout().toMillis());
            }
        }
        unkeyed = scopes.values().stream()
                .filter(scope -> !scope.keyed())
                .map(scope -> new LogRef(scope, scope.name()))
                .toList();
        margin = longestMargin;
        retention = scopes.values().stream().mapToLong(LimitScope::keep).max().orElse(0) + lateness();
        longestCall = longestTimeout + Roster.LEASE;
    }

    /** Also for a route that these rules do not list. */
    public RouteLimits of(Upstream upstream, Route route) {
        RouteLimits listed = routes.get(RouteLimits.idOf(upstream, route));
        if (listed != null) {
            return listed;
        }
        List<LimitScope> all = new ArrayList<>();
        List<Limit> outer = new ArrayList<>();
        addScopes(null, quota().limits(), outer, all);
        if (upstream.name().equals(owner.name())) {
            addScopes(route.name(), route.limits(), outer, all);
        } else {
            addScopes(upstream.name() + "/", upstream.quota().limits(), outer, all);
            addScopes(RouteLimits.idOf(upstream, route), route.limits(), outer, all);
        }
        return new RouteLimits(this, upstream, route, all, pauseRules);
    }

    /** A call whose {@code fair-per} value is missing or unreadable joins the flow of all such calls. */
    public Flow flowOf(Message message) {
        Flow caller = callers.get(message.caller());
        double weight = caller == null ? 1 : caller.weight();
        Selector fairPer = quota().fairPer();
        if (fairPer == null) {
            return caller == null ? new Flow(Objects.requireNonNullElse(message.caller(), ""), weight) : caller;
        }
        try {
            return new Flow(Digest.of(fairPer.pick(message)), weight);
        } catch (Refusal unreadable) {
            return new Flow(Digest.of((String) null), weight);
        }
    }

    public Quota quota() {
        return owner.quota();
    }

    public Collection<LimitScope> scopes() {
        return scopes.values();
    }

    public @Nullable LimitScope scope(String name) {
        return scopes.get(name);
    }

    /** The logs of the scopes that have no {@code per}, the upstream's own first. */
    public List<LogRef> unkeyed() {
        return unkeyed;
    }

    public long permitLife() {
        return permitLife;
    }

    /** How long after its write a call will surely have arrived. */
    public long margin() {
        return margin;
    }

    /** How long after its grant a call will surely have arrived. */
    public long slack() {
        return permitLife + margin;
    }

    /** How long after its grant a slot may be stamped: the slack, rounded up as the ledger does. */
    public long lateness() {
        return slack() + slack() / 16 + 2;
    }

    /** For how long after its grant a slot can count. */
    public long retention() {
        return retention;
    }

    /** For how long a silent replica's calls count as in flight. */
    public long longestCall() {
        return longestCall;
    }

    /** The slots of {@code allowed} that only high priority may use. A small share leaves the others one. */
    public long reserved(long allowed) {
        return allowed <= 1 || quota().reserve() == 0
                ? 0
                : allowed - Math.max(1, Quota.unreserved(allowed, quota().reserve()));
    }

    /** Adds {@code limits} to {@code outer}, and their scopes to {@code all}. */
    private static void addScopes(@Nullable String route, List<Limit> limits, List<Limit> outer, List<LimitScope> all) {
        outer.addAll(limits);
        limits.stream()
                .collect(Collectors.groupingBy(
                        limit -> Arrays.<@Nullable Object>asList(limit.per(), limit.cost()),
                        LinkedHashMap::new,
                        Collectors.toList()))
                .values()
                .forEach(sameLog -> all.add(LimitScope.of(route, sameLog, outer)));
    }
}
