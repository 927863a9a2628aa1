package dev.sluice.explain;

import dev.sluice.core.Priority;
import dev.sluice.policy.model.Limit;
import dev.sluice.policy.model.Quota;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.parse.PolicySource;
import dev.sluice.policy.select.Selector;
import dev.sluice.ratelimit.rules.LimitRules;
import dev.sluice.ratelimit.rules.LimitWindow;
import dev.sluice.ratelimit.rules.SlotDemand;
import dev.sluice.transport.inbound.DryRun;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The limits that a call spends, and what it takes from each. */
final class LimitExplainer {
    private final PolicySource source;
    private final Upstream upstream;
    private final Upstream owner;
    private final Route route;
    private final DryRun call;
    private final Explanation out;

    LimitExplainer(PolicySource source, Upstream upstream, Route route, DryRun call, Explanation out) {
        this.source = source;
        this.upstream = upstream;
        this.route = route;
        this.call = call;
        this.out = out;
        this.owner = Objects.requireNonNull(source.policy().upstreams().get(upstream.limitsOwner()));
    }

    void explain() {
        LimitRules rules = new LimitRules(
                owner, List.of(upstream), source.policy().callers().values(), 0);
        SlotDemand demand = out.attempt(() -> rules.of(upstream, route).demand(call.message(), call.priority()));
        PolicyPlace shared = PolicyPlace.of(source, owner);
        if (!owner.equals(upstream)) {
            out.add(
                    "limits-of",
                    "shares the limits, concurrency and pauses of " + owner.name(),
                    PolicyPlace.of(source, upstream).at("limits-of").line(),
                    owner.name());
            list(owner.quota().limits(), "upstream " + owner.name(), shared, demand);
        }
        list(upstream.quota().limits(), "upstream " + upstream.name(), PolicyPlace.of(source, upstream), demand);
        list(route.limits(), "route " + route.name(), PolicyPlace.of(source, upstream, route), demand);
        Quota quota = owner.quota();
        if (quota.reserve() > 0 && call.priority() != Priority.HIGH) {
            out.add(
                    "reserve",
                    Math.round(quota.reserve() * 100) + "% of each limit is kept for high priority",
                    shared.at("reserve").line());
        }
        if (quota.concurrency() > 0) {
            out.add(
                    "concurrency",
                    "at most " + quota.concurrency() + " in flight",
                    shared.at("concurrency").line(),
                    quota.concurrency());
        }
        if (quota.fairPer() != null) {
            out.add(
                    "fair-per",
                    "waiting calls share by " + quota.fairPer().text(),
                    shared.at("fair-per").line());
        }
        if (!upstream.pauseOn().isEmpty()) {
            out.add(
                    "pause-on",
                    "an answer may pause the calls",
                    PolicyPlace.of(source, upstream).at("pause-on").line());
        }
    }

    private void list(List<Limit> limits, String scope, PolicyPlace place, @Nullable SlotDemand demand) {
        for (int i = 0; i < limits.size(); i++) {
            LimitWindow window = new LimitWindow(limits.get(i));
            Selector per = window.limit().per();
            String value = per == null ? null : CallExplainer.shownValue(per, call.message());
            Long cost = demand == null
                    ? null
                    : demand.costs().stream()
                            .filter(each -> each.log().scope().windows().contains(window))
                            .map(SlotDemand.Cost::slots)
                            .findFirst()
                            .orElse(0L);
            String text = window.label() + ", of " + scope
                    + (per == null ? "" : value == null ? ", with the calls that have no value" : ", for " + value)
                    + (cost == null || cost == 1 ? "" : ", taking " + cost);
            out.addLimit(
                    text,
                    place.at("limits", i).line(),
                    JsonObject.of("limit", window.label(), "of", scope, "per-value", value, "cost", cost));
        }
    }
}
