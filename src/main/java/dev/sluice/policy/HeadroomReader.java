package dev.sluice.policy;

import java.net.URI;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads an upstream's {@code headroom}. */
final class HeadroomReader {
    private static final Headroom.Load IDLE = new Headroom.Fixed(0);

    private HeadroomReader() {}

    static @Nullable Headroom read(Value value, List<Route> routes) {
        Section headroom = value.section();
        Rate capacity = headroom.require("capacity").as(Limits::rate);
        Headroom.Load load = load(headroom.get("load"));
        double queries = headroom.get("queries-per-call").as(Units::positive, 1.0);
        if (capacity == null) {
            return null;
        }
        if (load instanceof Headroom.Fixed fixed && fixed.perSecond() >= capacity.perSecond()) {
            value.warn("'load' leaves nothing of 'capacity', so no cache miss will be sent");
        }
        if (routes.stream().allMatch(route -> route.cache() == null)) {
            value.warn("has no effect: it bounds cache misses, and no route has 'cache'");
        }
        return new Headroom(capacity, load, queries);
    }

    private static Headroom.Load load(Value value) {
        if (!value.isMapping()) {
            // A slip could put a database's URL here.
            Headroom.Load stated = value.secret(text -> text.equals("0")
                    ? IDLE
                    : new Headroom.Fixed(Units.rate(text).perSecond()));
            return Objects.requireNonNullElse(stated, IDLE);
        }
        Section probe = value.section();
        Value postgres = probe.get("postgres");
        Value prometheus = probe.get("prometheus");
        if (postgres.present() == prometheus.present()) {
            value.error("expected a rate, or one of 'postgres' and 'prometheus'");
        }
        Secret database = postgres.secret(HeadroomReader::postgresUrl);
        Section source = prometheus.section();
        URI url = source.require("url").secret(EndpointReader::httpUrl);
        String query = source.require("query").as(text -> {
            if (text.isBlank()) {
                throw Units.expected("a PromQL query");
            }
            return text.strip();
        });
        if (database != null) {
            return new Headroom.Postgres(database);
        }
        return url == null || query == null ? IDLE : new Headroom.Prometheus(new Secret(url.toString()), query);
    }

    private static Secret postgresUrl(String text) {
        String url = text.strip();
        if (!url.startsWith("postgres://") && !url.startsWith("postgresql://")) {
            throw Units.expected("a URL such as postgresql://user:password@host:5432/database");
        }
        return new Secret(url);
    }
}
