package dev.sluice.explain;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.policy.parse.PolicySource;
import dev.sluice.testing.JsonView;
import io.vertx.core.buffer.Buffer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CallExplainerTest {
    private static final String POLICY = """
            callers:
              shop: {token: "${NOT_SET_HERE}"}
              batch: {token: batch-token, upstreams: [files]}
            upstreams:
              pg:
                url: https://api.pg.example/v1
                hosts: [api.pg.example]
                headers: {Authorization: Bearer inline-secret}
                limits:
                  - 100/s
                  - {rate: 10/s, per: "header:Merchant", cost: "json:/items"}
                max-body: 1KiB
                unmatched: refuse
                routes:
                  - name: pay
                    match: POST /orders/{id}/pay
                    limits: [1/min]
                    one-at-a-time: order-{id}
                    idempotency: {key: "json:/order", required: true}
                  - match: GET /prices
                    cache: {ttl: 5min}
                    retries: 3
              files:
                url: ${FILES_URL_NOT_SET}
                limits-of: pg
            """;

    @TempDir
    Path folder;

    @Test
    void namesEachRuleWithItsLineAndNoSecret() throws IOException {
        String text = explain(
                        "shop", "POST", "/pg/orders/7/pay?a=1", "{\"order\": \"o-7\", \"items\": 3}", "Merchant", "가게")
                .toText()
                .replace(folder + "/", "");
        assertThat(text.lines())
                .contains(
                        "url         https://api.pg.example/v1/orders/7/pay?a=1  (sluice.yaml:6)",
                        "route       pay  (sluice.yaml:15)",
                        "key         o-7, from json:/order, kept for 1d  (sluice.yaml:19)",
                        "lock        order-7  (sluice.yaml:18)",
                        "limit       100/s, of upstream pg  (sluice.yaml:10)",
                        "limit       10/s per header:merchant cost json:/items, of upstream pg, for 가게, taking 3  (sluice.yaml:11)",
                        "limit       1/min, of route pay  (sluice.yaml:17)",
                        "retries     1, only if nothing was sent");
        assertThat(text).doesNotContain("inline-secret", "refused");
    }

    @Test
    void followsAHostAndTellsProgramsOfTheCache() throws IOException {
        JsonView json = new JsonView(explain("shop", "GET", "/prices", "", "Host", "API.pg.example:443")
                .toJson());
        assertThat(json.at("route").text()).isEqualTo("GET /prices");
        assertThat(json.at("cache").at("ttl-ms").whole()).isEqualTo(300_000);
        assertThat(json.at("retries").at("line").whole()).isEqualTo(22);
        assertThat(explain("shop", "GET", "/pg/prices", "", "If-Match", "*").toText())
                .contains("bypassed");
    }

    @Test
    void showsSharedLimitsAndAUrlThatIsNotHere() throws IOException {
        Explanation files = explain(null, "GET", "/files/a", "", "Sluice-Token", "batch-token");
        assertThat(files.refused()).isFalse();
        assertThat(files.toText()).contains("${FILES_URL_NOT_SET}/a", "100/s, of upstream pg", "unmatched");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                  | GET  | /pg/prices       |                             | unknown-caller
            batch | GET  | /pg/prices       |                             | forbidden
            shop  | GET  | /nowhere         |                             | unknown-upstream
            shop  | GET  | /pg/other        |                             | no-route
            shop  | GET  | /pg/a/../prices  |                             | bad-request
            shop  | POST | /pg/orders/7/pay | {}                          | key-required
            shop  | POST | /pg/orders/7/pay | {"order": 1, "order": 2}    | bad-request
            shop  | POST | /pg/orders/7/pay | {"order": 1, "items": 11}   | bad-request
            """)
    void findsWhatALiveCallWouldBeRefusedFor(String caller, String method, String target, String body, String error)
            throws IOException {
        Explanation explanation = explain(caller, method, target, Objects.toString(body, ""));
        assertThat(explanation.toJson().getJsonObject("refused").getString("error"))
                .isEqualTo(error);
    }

    @Test
    void refusesABodyPastMaxBody() throws IOException {
        assertThat(explain("shop", "POST", "/pg/orders/7/pay", " ".repeat(1025)).toText())
                .startsWith("refused     413");
    }

    private Explanation explain(String caller, String method, String target, String body, String... header)
            throws IOException {
        PolicySource source = new PolicySource(Files.writeString(folder.resolve("sluice.yaml"), POLICY));
        List<Map.Entry<String, String>> headers =
                header.length == 0 ? List.of() : List.of(Map.entry(header[0], header[1]));
        return CallExplainer.explain(
                source, new CallExplainer.TypedCall(method, target, headers, Buffer.buffer(body), caller));
    }
}
