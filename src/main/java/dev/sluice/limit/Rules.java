package dev.sluice.limit;

import dev.sluice.call.Digest;
import dev.sluice.call.Message;
import dev.sluice.policy.Limit;
import dev.sluice.policy.Quota;
import dev.sluice.policy.Route;
import dev.sluice.policy.Selector;
import dev.sluice.policy.Upstream;
import dev.sluice.seat.Pauses;
import dev.sluice.seat.Seat;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An upstream's limits, sorted into scopes. Immutable: a reload makes new rules. */
final class Rules {
    private static final List<String> WHOLE_UPSTREAM = List.of(Pauses.ALL);

    /** The scopes of one route's calls. */
    final class Plan {
        private final Route route;
        private final List<Scope> scopes;
        private final boolean enforced;
        private final @Nullable Demand constant;

        private Plan(Route route) {
            this.route = route;
            scopes = new ArrayList<>(shared);
            scopes.addAll(scopes(route.name(), route.limits(), upstream.quota().limits()));
            enforced = quota().concurrency() > 0 || scopes.stream().anyMatch(Scope::enforced);
            boolean keyed = !pauseSelectors.isEmpty() || scopes.stream().anyMatch(scope -> scope.per() != null);
            constant = keyed ? null : demand(selector -> null);
        }

        /** Whether a call has nothing to ask for while nothing is paused. */
        boolean free() {
            return scopes.isEmpty() && !enforced;
        }

        /** Throws a {@link Refusal} if a selector cannot read the message. */
        Demand demand(Message message) {
            return constant != null ? constant : demand(selector -> selector.pick(message));
        }

        /** The plan for the same calls under newer rules, with the old route's limits if it has gone. */
        Plan under(Rules newer) {
            Plan same = newer.plans.get(route.name());
            return same != null ? same : newer.new Plan(route);
        }

        Rules rules() {
            return Rules.this;
        }

        private Demand demand(Function<Selector, @Nullable String> pick) {
            List<Account> accounts = new ArrayList<>(scopes.size());
            for (Scope scope : scopes) {
                Selector per = scope.per();
                accounts.add(new Account(
                        scope, per == null ? scope.name() : scope.name() + ":" + Digest.of(pick.apply(per))));
            }
            List<String> pauseKeys = WHOLE_UPSTREAM;
            if (!pauseSelectors.isEmpty()) {
                pauseKeys = new ArrayList<>(WHOLE_UPSTREAM);
                for (Selector per : pauseSelectors) {
                    pauseKeys.add(pauseKey(per, pick.apply(per)));
                }
            }
            return new Demand(route.cost(), accounts, pauseKeys, enforced);
        }
    }

    private final Upstream upstream;
    private final long permitLife;
    private final List<Scope> shared;
    private final List<Selector> pauseSelectors;
    private final Map<String, Plan> plans = new HashMap<>();
    private final Map<String, Scope> scopes = new LinkedHashMap<>();
    private final List<Account> unkeyed;
    private final long reach;
    private final long longestCall;

    Rules(Upstream upstream, long permitLife) {
        this.upstream = upstream;
        this.permitLife = permitLife;
        shared = scopes(null, upstream.quota().limits(), List.of());
        pauseSelectors = upstream.pauseOn().stream()
                .flatMap(rule -> Stream.ofNullable(rule.per()))
                .distinct()
                .toList();
        for (Route route : upstream.allRoutes()) {
            Plan plan = new Plan(route);
            plans.put(route.name(), plan);
            plan.scopes.forEach(scope -> scopes.put(scope.name(), scope));
        }
        unkeyed = scopes.values().stream()
                .filter(scope -> scope.per() == null)
                .map(scope -> new Account(scope, scope.name()))
                .toList();
        reach = scopes.values().stream().mapToLong(Scope::keep).max().orElse(0) + lateness();
        longestCall = upstream.allRoutes().stream()
                .mapToLong(route -> route.timeout().toMillis())
                .max()
                .orElse(0);
    }

    static String pauseKey(Selector per, @Nullable String value) {
        return Digest.of(per.text(), value);
    }

    Plan plan(Route route) {
        return Objects.requireNonNull(plans.get(route.name()));
    }

    Quota quota() {
        return upstream.quota();
    }

    Collection<Scope> scopes() {
        return scopes.values();
    }

    @Nullable
    Scope scope(String name) {
        return scopes.get(name);
    }

    /** The logs of the scopes that have no {@code per}, the upstream's own first. */
    List<Account> unkeyed() {
        return unkeyed;
    }

    long permitLife() {
        return permitLife;
    }

    /** How long after its grant a call will surely have arrived. */
    long slack() {
        return permitLife + quota().margin().toMillis();
    }

    /** How long after its grant a slot may be stamped: the slack, rounded up as the ledger does. */
    long lateness() {
        return slack() + slack() / 16 + 2;
    }

    /** For how long a granted slot can count. */
    long reach() {
        return reach;
    }

    /** For how long a silent replica's calls count as in flight. */
    long longestCall() {
        return longestCall + Seat.LEASE;
    }

    /** The slots of {@code allowed} that only high priority may use. A small share leaves the others one. */
    long reserved(long allowed) {
        return allowed <= 1 ? 0 : allowed - Math.max(1, Quota.unreserved(allowed, quota().reserve()));
    }

    private static List<Scope> scopes(@Nullable String route, List<Limit> limits, List<Limit> upstreamLimits) {
        Map<Optional<Selector>, List<Limit>> byPer = limits.stream()
                .collect(Collectors.groupingBy(
                        limit -> Optional.ofNullable(limit.per()), LinkedHashMap::new, Collectors.toList()));
        List<Scope> scopes = new ArrayList<>();
        byPer.forEach((per, own) -> {
            List<Limit> wider = Stream.concat(limits.stream(), upstreamLimits.stream())
                    .filter(limit -> limit.per() == null || per.equals(Optional.of(limit.per())))
                    .toList();
            scopes.add(Scope.of(route, per.orElse(null), own, wider));
        });
        return scopes;
    }
}
