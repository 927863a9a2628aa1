package dev.sluice.policy.parse;

import dev.sluice.core.HeaderNames;
import dev.sluice.policy.model.AccountHeaders;
import dev.sluice.policy.model.IdempotencySettings;
import dev.sluice.policy.model.Limit;
import dev.sluice.policy.model.PauseRule;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.select.Selector;
import dev.sluice.policy.select.Selectors;
import dev.sluice.policy.syntax.HeaderSyntax;
import dev.sluice.policy.yaml.YamlValue;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;

/** Reads an upstream's {@code account-headers}, and adds those that count without being listed. */
final class AccountHeadersReader {

    private AccountHeadersReader() {}

    static AccountHeaders read(
            YamlValue listed, ReferenceScope scope, List<Limit> limits, List<PauseRule> pauseOn, List<Route> routes) {
        Set<String> names = new TreeSet<>(HeaderNames.ACCOUNTS);
        for (YamlValue item : listed.items(64)) {
            String name = item.as(HeaderSyntax::lowerName);
            if (name != null && scope.injected().contains(name)) {
                item.warn("has no effect: the policy replaces this header on every call");
            } else if (name != null) {
                names.add(name);
            }
        }
        names.removeAll(scope.injected());
        List<String> declared = List.copyOf(names);
        pers(limits, pauseOn, routes).forEach(per -> {
            if (per instanceof Selectors.Header header) {
                names.add(header.name());
            }
        });
        names.removeAll(scope.injected());
        return new AccountHeaders(declared, List.copyOf(names));
    }

    private static List<Selector> pers(List<Limit> limits, List<PauseRule> pauseOn, List<Route> routes) {
        Stream<Limit> allLimits =
                Stream.concat(limits.stream(), routes.stream().flatMap(route -> route.limits().stream()));
        Stream<IdempotencySettings> keyed = routes.stream().flatMap(route -> Stream.ofNullable(route.idempotency()));
        return Stream.of(
                        allLimits.flatMap(limit -> Stream.ofNullable(limit.per())),
                        pauseOn.stream().flatMap(rule -> Stream.ofNullable(rule.per())),
                        keyed.flatMap(settings -> Stream.ofNullable(settings.per())))
                .flatMap(Function.identity())
                .toList();
    }
}
