package dev.sluice.explain;

import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.parse.PolicySource;
import dev.sluice.policy.yaml.YamlValue;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An upstream, a route or a setting in the policy file. */
record PolicyPlace(PolicySource source, List<Object> path) {
    static PolicyPlace of(PolicySource source, Upstream upstream) {
        return new PolicyPlace(source, List.of("upstreams", upstream.name()));
    }

    /** The route of unmatched calls is at the key {@code unmatched}, under which the file has no settings. */
    static PolicyPlace of(PolicySource source, Upstream upstream, Route route) {
        int index = upstream.routes().indexOf(route);
        return index < 0
                ? of(source, upstream).at("unmatched")
                : of(source, upstream).at("routes", index);
    }

    PolicyPlace at(Object... more) {
        return new PolicyPlace(
                source, Stream.concat(path.stream(), Stream.of(more)).toList());
    }

    /** Null if the file leaves it to its default. */
    @Nullable
    Integer line() {
        YamlValue value = source.find(path);
        return value == null ? null : value.line();
    }

    String typed() {
        YamlValue value = source.find(path);
        return value == null ? "" : value.typed();
    }
}
