package dev.sluice.idempotency;

import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.Partner;
import dev.sluice.testing.Partner.Seen;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** A partner with no idempotency of its own: it charges for every call, and answers as a test has scripted the key. */
final class ChargingPartner implements AutoCloseable {
    private final Map<String, Consumer<Seen>> scripts = new ConcurrentHashMap<>();
    private final Partner partner = new Partner(
            call -> scripts.getOrDefault(key(call), ChargingPartner::charge).accept(call));

    static void charge(Seen call) {
        call.reply(201, "charge-" + UUID.randomUUID());
    }

    static Http pay(Gateway gateway, String path, String key) {
        return gateway.request("POST", "/pg" + path)
                .header("Idempotency-Key", key)
                .body("amount=100");
    }

    static List<JsonObject> unknownOutcomes(Gateway gateway) {
        return gateway
                .admin("GET", "/admin/upstreams/pg/unknown-outcomes")
                .send()
                .json()
                .getJsonArray("unknown-outcomes")
                .stream()
                .map(JsonObject.class::cast)
                .toList();
    }

    static Optional<JsonObject> unknownOutcome(Gateway gateway, String key) {
        return unknownOutcomes(gateway).stream()
                .filter(each -> each.getString("key").equals(key))
                .findAny();
    }

    static int resolve(Gateway gateway, String id, String outcome) {
        return gateway.admin("POST", "/admin/upstreams/pg/unknown-outcomes/" + id + "/resolve")
                .json(JsonObject.of("outcome", outcome).encode())
                .send()
                .status();
    }

    void on(String key, Consumer<Seen> script) {
        scripts.put(key, script);
    }

    /** Leaves the key's calls unanswered, for {@link #awaitCall} to pick up. */
    void hold(String key) {
        on(key, call -> {});
    }

    Seen awaitCall(String key) {
        Await.until("the partner has " + key, () -> !calls(key).isEmpty());
        return calls(key).get(0);
    }

    List<Seen> calls(String key) {
        return partner.calls().stream().filter(call -> key(call).equals(key)).toList();
    }

    String url() {
        return partner.url();
    }

    @Override
    public void close() {
        partner.close();
    }

    private static String key(Seen call) {
        return Objects.requireNonNullElse(call.header("Idempotency-Key"), "");
    }
}
