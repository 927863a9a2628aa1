package dev.sluice.idempotency;

import static dev.sluice.idempotency.ChargingPartner.pay;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Partner;
import dev.sluice.testing.RedisServer;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class EncryptionIT {
    private static final String OLD = "the-old-key-with-a-${sign}-in-it!";
    private static final String NEW = "the-new-key-of-thirty-two-chars!";

    @AutoClose
    private final PaymentRig rig = new PaymentRig("""
            upstreams:
              pg:
                url: BANK_URL
                routes: [{match: POST /payments, idempotency: on}, {match: GET /price, cache: {ttl: 1min}}]
            """);

    private final RedisServer redis = rig.redis;
    private final ChargingPartner bank = rig.bank;
    private final Gateway one = rig.one;
    private final Gateway two = rig.two;

    @Test
    void aDumpShowsNothingAndOnlyTheRightKeysRead() throws IOException {
        Gateway.startAll(one.env("SLUICE_SECRET_KEY", OLD), two);
        String clear = pay(two, "/payments", "clear").send().text();
        bank.on("paid-marker", call -> call.reply(201, "card-marker"));
        bank.on("", call -> call.reply(200, "price-marker"));
        bank.on("lost-marker", Partner.Seen::drop);
        Stream.of("paid-marker", "lost-marker")
                .forEach(key -> pay(one, "/payments", key).send());
        one.get("/pg/price");
        Await.until(
                "the entry is stored", () -> !redis.cli("keys", "*cache:entry*").isEmpty());

        Path dump = one.folder().resolve("dump.rdb");
        assertThat(redis.cli("config", "set", "rdbcompression", "no")).isEqualTo("OK");
        redis.cli("--rdb", dump.toString());
        assertThat(Files.readString(dump, StandardCharsets.ISO_8859_1))
                .contains("once:")
                .doesNotContain("marker");
        assertThat(pay(one, "/payments", "clear").send().text()).isEqualTo(clear);

        assertThat(pay(two, "/payments", "paid-marker").send().verdict()).startsWith("409 already-executed");
        assertThat(pay(two, "/payments", "lost-marker").send().verdict()).startsWith("409 outcome-unknown");
        String id =
                ChargingPartner.unknownOutcome(one, "lost-marker").orElseThrow().getString("id");
        assertThat(ChargingPartner.resolve(two, id, "not-executed")).isEqualTo(503);
        assertThat(two.get("/pg/price").text()).isEqualTo("price-marker");
        assertThat(bank.calls("")).hasSize(2);
        assertThat(two.admin("GET", "/admin/overview").send().text()).contains("SLUICE_SECRET_KEY is not set");

        two.stop();
        two.env("SLUICE_SECRET_KEY", NEW + "," + OLD).start();
        assertThat(pay(two, "/payments", "paid-marker").send().text()).isEqualTo("card-marker");
        assertThat(pay(two, "/payments", "paid-marker").body("amount=1").send().verdict())
                .contains("key-reused");
        assertThat(Stream.of("paid-marker", "lost-marker", "clear").map(bank::calls))
                .allSatisfy(calls -> assertThat(calls).hasSize(1));
    }

    @Test
    void aShortKeyStopsTheStart() {
        assertThat(one.env("SLUICE_SECRET_KEY", "hunter2").launch().awaitExit()).isNotZero();
        assertThat(one.log())
                .contains("SLUICE_SECRET_KEY: expected keys of at least 32")
                .doesNotContain("hunter2");
    }
}
