package dev.sluice.examples;

import static dev.sluice.examples.RunningExample.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Ports;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** {@code examples/internal-api.yaml}, while its database's load cannot be read. */
class InternalApiExampleIT {
    @AutoClose
    private static final RunningExample CATALOG =
            new RunningExample("internal-api.yaml", "catalog", call -> json(call, 200, "{}"));

    @BeforeAll
    static void start() {
        CATALOG.gateway
                .env("CATALOG_STATS_URL", "postgresql://monitor@127.0.0.1:" + Ports.free() + "/shop")
                .start();
    }

    @Test
    void aListingIsCachedUntilAProductChanges() {
        String listing = "/categories/tea/products";
        CATALOG.request("GET", listing).send();
        assertThat(CATALOG.request("GET", listing).send().header("Cache-Status"))
                .contains("hit");

        CATALOG.request("PUT", "/products/7").json("{}").send();

        assertThat(CATALOG.request("GET", listing).send().header("Cache-Status"))
                .contains("fwd=miss");
    }
}
