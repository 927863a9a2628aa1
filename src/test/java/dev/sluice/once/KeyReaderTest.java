package dev.sluice.once;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.call.Call;
import dev.sluice.call.Message;
import dev.sluice.call.Permit;
import dev.sluice.call.Presence;
import dev.sluice.call.Priority;
import dev.sluice.call.Trace;
import dev.sluice.policy.PolicyReader;
import dev.sluice.policy.Route;
import dev.sluice.policy.Upstream;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KeyReaderTest {
    private final Upstream upstream = PolicyReader.parse("""
            upstreams:
              pg:
                url: https://pg.example
                headers: {X-Api-Key: injected}
                routes:
                  - {match: POST /a, idempotency: {per: "header:Merchant"}}
                  - {match: POST /b, idempotency: {per: "header:Merchant", ignore-credential: true}}
                  - {match: POST /c, idempotency: {key: "json:/order", partner-header: Request-Id}}
                  - {match: POST /d, idempotency: {key: "json:/order"}}
            """).upstreams().get("pg");

    @Test
    void idsAndFingerprintsAreThoseOfVersionOne() {
        Key key = read(0, "amount=1", "Idempotency-Key", "k", "Merchant", "m", "Authorization", "Basic x");

        assertThat(key.id() + " " + key.fingerprint())
                .isEqualTo("7dCGC08KYAty-atbe7zBmVpB CiM2yNRgaBm7MbjiDMFZjOegZKjDTMMt7A9_5hfUt3gSxYyF");
        assertThat(key.call())
                .isEqualTo("{\"key\":\"k\",\"caller\":\"checkout\",\"route\":\"POST /a\",\"call-id\":\"c1\"}");
    }

    @Test
    void aKeyBelongsToItsPerValueAndFromABodyToItsRoute() {
        String id = read(0, "", "Idempotency-Key", "k", "Merchant", "m").id();

        assertThat(read(1, "", "Idempotency-Key", "k", "Merchant", "m").id()).isEqualTo(id);
        assertThat(read(0, "", "Idempotency-Key", "k", "Merchant", "n").id()).isNotEqualTo(id);
        assertThat(read(2, "{\"order\":1}").id())
                .isNotEqualTo(read(3, "{\"order\":1}").id());
    }

    @Test
    void onlyACredentialThatReachesThePartnerCounts() {
        Receipt first =
                read(0, "", "Idempotency-Key", "k", "Authorization", "one").first("owner", 1, 1, 0);

        assertThat(read(
                                0,
                                "",
                                "Idempotency-Key",
                                "k",
                                "Authorization",
                                "one",
                                "X-Api-Key",
                                "replaced",
                                "Traceparent",
                                "1")
                        .matches(first))
                .isTrue();
        assertThat(read(0, "", "Idempotency-Key", "k", "Authorization", "two").matches(first))
                .isFalse();
        assertThat(read(1, "", "Idempotency-Key", "k", "Authorization", "two").matches(first))
                .isTrue();
        assertThat(read(1, "changed", "Idempotency-Key", "k").matches(first)).isFalse();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"order 1|order 1", "주문|%EC%A3%BC%EB%AC%B8", "a\\r\\nB: c|a%0D%0AB%3A+c", "'a '|a+"})
    void aKeyStaysOneHeaderValueAtThePartner(String json, String header) {
        Call call = call("{\"order\":\"" + json + "\"}", "Request-Id", "the caller's own");

        assertThat(reader(2)
                        .forPartner(call.message(), reader(2).read(call))
                        .headers()
                        .getAll("Request-Id"))
                .containsExactly(header);
    }

    @Test
    void aKeyHasABoundedLength() {
        assertThat(read(0, "", "Idempotency-Key", "k".repeat(4096))).isNotNull();
        assertThatThrownBy(() -> read(0, "", "Idempotency-Key", "k".repeat(4097)))
                .hasMessageContaining("at most 4096");
    }

    private Key read(int route, String body, String... headers) {
        return reader(route).read(call(body, headers));
    }

    private KeyReader reader(int index) {
        Route route = upstream.routes().get(index);
        return new KeyReader(upstream, route, route.idempotency());
    }

    private static Call call(String body, String... namesAndValues) {
        MultiMap headers = MultiMap.caseInsensitiveMultiMap();
        for (int i = 0; i < namesAndValues.length; i += 2) {
            headers.add(namesAndValues[i], namesAndValues[i + 1]);
        }
        Message message = new Message(HttpMethod.POST, "/pay", headers, Buffer.buffer(body), "checkout", Map.of());
        return new Call("c1", message, null, Priority.NORMAL, 0, new Presence(), Permit.FREE, false, new Trace());
    }
}
