package dev.sluice.admin.overview;

import dev.sluice.policy.model.IdempotencySettings;
import dev.sluice.policy.model.Policy;
import dev.sluice.policy.model.Route;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * What the policy turns on for any of an upstream's routes, as far as the status does not tell.
 *
 * @param keyed whether a route has idempotency keys that the partner does not dedupe
 * @param deduped whether a route has keys that it does
 */
record UpstreamFeatures(boolean cached, boolean keyed, boolean deduped, boolean locked) {

    static Map<String, UpstreamFeatures> of(Policy policy) {
        Map<String, UpstreamFeatures> features = new LinkedHashMap<>();
        policy.upstreams().forEach((name, upstream) -> features.put(name, of(upstream.allRoutes())));
        return features;
    }

    private static UpstreamFeatures of(List<Route> routes) {
        List<IdempotencySettings> keys = routes.stream()
                .flatMap(route -> Stream.ofNullable(route.idempotency()))
                .toList();
        return new UpstreamFeatures(
                routes.stream().anyMatch(route -> route.cache() != null),
                keys.stream().anyMatch(settings -> settings.partnerDedupes() == null),
                keys.stream().anyMatch(settings -> settings.partnerDedupes() != null),
                routes.stream().anyMatch(route -> route.oneAtATime() != null));
    }
}
