package dev.sluice.idempotency;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.Http.Reply;
import dev.sluice.testing.Partner;
import dev.sluice.testing.Ports;
import dev.sluice.testing.RedisServer;
import io.vertx.core.buffer.Buffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Plants a marker in every secret and every part of a call, makes calls end in every way, and looks everywhere. */
class SecretLeakIT {
    private static final String MARKER = "zqmark";

    private final List<Reply> refusals = new ArrayList<>();

    @AutoClose
    private final RedisServer redis = new RedisServer("--requirepass", "zqmark-redis");

    @AutoClose
    private final Partner partner = new Partner(call -> {
        switch (call.target().replaceAll(".*&do=", "")) {
            case "drop" -> call.drop();
            case "hang" -> {}
            case "cut" ->
                call.response()
                        .putHeader("Content-Length", "99")
                        .write("zqmark-answer")
                        .onComplete(sent -> call.drop());
            case "garble" ->
                call.request().toNetSocket().onSuccess(socket -> socket.end(Buffer.buffer("zqmark-garble\r\n\r\n")));
            case "ban" -> call.reply(429, "zqmark-ban");
            default -> call.response().putHeader("X-Secret", "zqmark-header").end("zqmark-answer");
        }
    });

    private final String policy = """
            callers:
              checkout: {token: "${TOKEN}", upstreams: [pg, down, banned]}
            upstreams:
              pg:
                url: %1$s
                timeout: 500ms
                max-body: 1KiB
                unmatched: refuse
                breaker: off
                headers: {X-Secret: "${file:secret}"}
                routes:
                  - {match: "POST /pay/{id}", idempotency: {required: true, per: "path:id"}}
                  - {match: "POST /json/{id}", idempotency: {key: "json:/order"}}
                  - {match: "POST /lock/{id}", one-at-a-time: "{id}", max-wait: 0, timeout: 1min}
                  - {match: "POST /scarce/{id}", limits: [{rate: 1/h, per: "query:q"}]}
                  - {match: "GET /read/{id}", cache: {ttl: 1min, tags: ["{id}"]}}
              down: {url: "http://127.0.0.1:%2$d"}
              banned: {url: "%1$s"}
              closed: {url: "%1$s"}
            """.formatted(partner.url(), Ports.free());

    @AutoClose
    private final Gateway gateway = new Gateway(policy)
            .file("secret", "zqmark-secret\n")
            // A replica that holds keys waits for Redis before it exits.
            .env("SLUICE_DRAIN_TIMEOUT", "2s")
            .env("TOKEN", "zqmark-token")
            .env("SLUICE_ADMIN_TOKEN", "zqmark-admin-token-of-some-length")
            .env("SLUICE_ACCESS_LOG", "true")
            .env("SLUICE_REDIS_DEADLINE", "2s")
            .redis("redis://:zqmark-redis@127.0.0.1:" + redis.port());

    @Test
    void noSecretPathQueryOrBodyReachesAnyOutput() {
        gateway.start();
        for (String action : List.of("ok", "drop", "hang", "cut", "garble")) {
            send(call("POST", "/pg/pay", action));
            send(call("POST", "/pg/pay", action));
            send(call("GET", "/pg/read", action));
        }
        send(call("POST", "/pg/pay", "ok").body("zqmark-other"));
        send(call("POST", "/pg/pay", "ok").body("zqmark".repeat(999)));
        send(call("POST", "/pg/json", "ok").json("{\"order\": zqmark}"));
        send(call("GET", "/pg/zqmark/..", "ok"));
        send(call("GET", "/pg/zqmark", "ok"));
        send(call("GET", "/zqmark", "ok"));
        send(call("GET", "/closed", "ok"));
        send(call("GET", "/down", "ok"));
        send(gateway.request("GET", "/pg/zqmark").header("Sluice-Token", "zqmark-wrong"));
        send(call("POST", "/pg/pay", "ok").header("Sluice-Max-Wait", "zqmark"));
        for (int i = 0; i < 2; i++) {
            send(call("POST", "/pg/lock", "drop"));
            send(call("POST", "/pg/scarce", "ok"));
            send(call("GET", "/banned", "ban").header("Sluice-Max-Wait", "0"));
        }
        gateway.admin("POST", "/admin/upstreams/pg/purge")
                .json("{\"path\": \"/read/zqmark-path\"}")
                .send();
        assertThat(ChargingPartner.resolve(
                        gateway,
                        ChargingPartner.unknownOutcome(gateway, "zqmark-key-drop")
                                .orElseThrow()
                                .getString("id"),
                        "executed"))
                .isEqualTo(200);
        gateway.reload(policy.replace("timeout: 500ms", "timeout: ${TOKEN}"));

        Map<String, String> outputs = new LinkedHashMap<>();
        for (String page : List.of(
                "/admin/status", "/admin/overview", "/admin/events", "/admin/usage", "/q/metrics", "/q/health")) {
            Reply reply = gateway.admin("GET", page).send();
            assertThat(reply.status()).as(page).isEqualTo(200);
            outputs.put(page, reply.text());
        }
        outputs.put("Redis's keys", redis.cli("--no-auth-warning", "-a", "zqmark-redis", "keys", "*"));
        redis.kill();
        send(call("POST", "/pg/pay", "away"));
        outputs.put("the status without Redis", gateway.status().encode());
        refusals.forEach(reply -> outputs.merge("the errors", reply.headers() + reply.text(), String::concat));
        gateway.stop();
        outputs.put("the log", gateway.log());

        assertThat(refusals)
                .extracting(reply -> reply.header("Sluice-Error"))
                .contains(
                        "bad-request",
                        "unknown-caller",
                        "forbidden",
                        "unknown-upstream",
                        "no-route",
                        "locked",
                        "outcome-unknown",
                        "body-too-large",
                        "key-reused",
                        "rate-limited",
                        "upstream-paused",
                        "upstream-unreachable",
                        "upstream-broke",
                        "upstream-timeout",
                        "state-unavailable");
        assertThat(partner.calls().get(0).header("X-Secret")).isEqualTo("zqmark-secret");
        assertThat(outputs.get("the log")).contains(refusals.get(0).header("Sluice-Call-Id"));
        assertThat(outputs.get("Redis's keys")).contains("sluice:v1:{pg}:once:");
        outputs.forEach((name, text) -> assertThat(text.lines()
                        .filter(line -> line.toLowerCase(Locale.ROOT).contains(MARKER)))
                .as(name)
                .isEmpty());
    }

    private Http call(String method, String route, String action) {
        Http call = gateway.request(method, route + "/zqmark-path?q=zqmark-query&do=" + action)
                .header("Sluice-Token", "zqmark-token")
                .header("Authorization", "Bearer zqmark-credential")
                .header("Idempotency-Key", "zqmark-key-" + action);
        return method.equals("POST") ? call.body("zqmark-body") : call;
    }

    private void send(Http call) {
        Reply reply = call.send();
        if (reply.header("Sluice-Error") != null) {
            refusals.add(reply);
        }
    }
}
