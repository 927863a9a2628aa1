package dev.sluice.policy.parse;

import dev.sluice.policy.model.HeadroomSettings;
import dev.sluice.policy.model.Rate;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Secret;
import dev.sluice.policy.syntax.Units;
import dev.sluice.policy.yaml.YamlSection;
import dev.sluice.policy.yaml.YamlValue;
import java.net.URI;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads an upstream's {@code headroom}. */
final class HeadroomReader {
    private static final HeadroomSettings.Load IDLE = new HeadroomSettings.Fixed(0);

    private HeadroomReader() {}

    static @Nullable HeadroomSettings read(YamlValue value, List<Route> routes) {
        YamlSection headroom = value.section();
        Rate capacity = headroom.require("capacity").as(LimitsReader::rate);
        HeadroomSettings.Load load = load(headroom.get("load"));
        double queries = headroom.get("queries-per-call").as(Units::positive, 1.0);
        if (capacity == null) {
            return null;
        }
        if (load instanceof HeadroomSettings.Fixed fixed && fixed.perSecond() >= capacity.perSecond()) {
            value.warn("'load' leaves nothing of 'capacity', so no cache miss will be sent");
        }
        if (routes.stream().allMatch(route -> route.cache() == null)) {
            value.warn("has no effect: it bounds cache misses, and no route has 'cache'");
        }
        return new HeadroomSettings(capacity, load, queries);
    }

    private static HeadroomSettings.Load load(YamlValue value) {
        if (!value.isMapping()) {
            // Read as a secret, because a typo could put a database's URL here.
            HeadroomSettings.Load stated = value.secret(text -> text.equals("0")
                    ? IDLE
                    : new HeadroomSettings.Fixed(RateParser.parse(text).perSecond()));
            return Objects.requireNonNullElse(stated, IDLE);
        }
        YamlSection probe = value.section();
        YamlValue postgres = probe.get("postgres");
        YamlValue prometheus = probe.get("prometheus");
        if (postgres.present() == prometheus.present()) {
            value.error("expected a rate, or one of 'postgres' and 'prometheus'");
        }
        Secret database = postgres.secret(HeadroomReader::postgresUrl);
        YamlSection source = prometheus.section();
        URI url = source.require("url").secret(EndpointReader::httpUrl);
        String query = source.require("query").as(text -> {
            if (text.isBlank()) {
                throw Units.expected("a PromQL query");
            }
            return text.strip();
        });
        YamlValue perTransaction = probe.get("queries-per-transaction");
        if (perTransaction.present() && !postgres.present()) {
            perTransaction.error("goes only with 'postgres'");
        }
        if (database != null) {
            return new HeadroomSettings.Postgres(database, perTransaction.as(Units::positive));
        }
        return url == null || query == null ? IDLE : new HeadroomSettings.Prometheus(new Secret(url.toString()), query);
    }

    private static Secret postgresUrl(String text) {
        String url = text.strip();
        if (!url.startsWith("postgres://") && !url.startsWith("postgresql://")) {
            throw Units.expected("a URL such as postgresql://user:password@host:5432/database");
        }
        return new Secret(url);
    }
}
