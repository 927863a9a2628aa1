package dev.sluice.idempotency.claim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.core.Clock;
import dev.sluice.core.Priority;
import dev.sluice.idempotency.record.Deferral;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyFixtures;
import dev.sluice.idempotency.store.MemoryRecordStore;
import dev.sluice.pipeline.Call;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.parse.PolicyReader;
import io.vertx.core.buffer.Buffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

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
        KeyedRequest key = read(0, "amount=1", "Idempotency-Key", "k", "Merchant", "m", "Authorization", "Basic x");

        assertThat(key.id() + " " + key.identity().fingerprint())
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
        IdempotencyRecord first = claimOf(read(0, "", "Idempotency-Key", "k", "Authorization", "one"));
        assertThat(difference(
                        read(
                                0,
                                "",
                                "Idempotency-Key",
                                "k",
                                "Authorization",
                                "one",
                                "X-Api-Key",
                                "replaced",
                                "Traceparent",
                                "1"),
                        first))
                .isNull();
        assertThat(difference(read(0, "", "Idempotency-Key", "k", "Authorization", "two"), first))
                .contains("credential");
        assertThat(difference(read(1, "", "Idempotency-Key", "k", "Authorization", "two"), first))
                .isNull();
        assertThat(difference(read(1, "changed", "Idempotency-Key", "k"), first))
                .contains("body");
    }

    @ParameterizedTest
    @ValueSource(strings = {"Stripe-Account", "Stripe-Context", "OpenAI-Project", "Merchant"})
    void aRepeatMustBeForTheSameAccountEvenIfItsCredentialMayChange(String header) {
        KeyedRequest ofA = read(1, "", "Idempotency-Key", "k", header, "a");
        KeyedRequest ofNone = read(1, "", "Idempotency-Key", "k");
        assertThat(difference(ofA, claimOf(ofA))).isNull();
        assertThat(difference(read(1, "", "Idempotency-Key", "k", header, "b"), claimOf(ofA)))
                .containsIgnoringCase(header);
        assertThat(difference(ofNone, claimOf(ofA))).isNotNull();
        assertThat(difference(ofA, claimOf(ofNone))).isNotNull();
    }

    @Test
    void aRepeatIsTheSameRequestHoweverItIsWritten() {
        IdempotencyRecord first = claimOf(read(3, "{\"order\":1,\"sum\":2}", "Content-Type", "application/json"));
        assertThat(difference(read(3, "{ \"sum\": 2, \"order\": 1 }", "Content-Type", "application/json"), first))
                .isNull();
        assertThat(difference(read(3, "{\"order\":1,\"sum\":2.0}", "Content-Type", "application/json"), first))
                .isNotNull();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"order 1|order 1", "주문|%EC%A3%BC%EB%AC%B8", "a\\r\\nB: c|a%0D%0AB%3A+c", "'a '|a+"})
    void aKeyStaysOneHeaderValueAtThePartner(String json, String header) {
        Call call = KeyFixtures.call("{\"order\":\"" + json + "\"}", "Request-Id", "the caller's own");

        assertThat(reader(2).read(call).forPartner().headers().getAll("Request-Id"))
                .containsExactly(header);
    }

    @Test
    void aKeyHasABoundedLength() {
        assertThat(read(0, "", "Idempotency-Key", "k".repeat(4096))).isNotNull();
        assertThatThrownBy(() -> read(0, "", "Idempotency-Key", "k".repeat(4097)))
                .hasMessageContaining("at most 4096");
    }

    @Test
    void aPartnersKeyThatLacksTheKeyItselfNeedsAllItsValues() {
        Call call = KeyFixtures.call("{}", "Idempotency-Key", "k");

        assertThatThrownBy(() -> reader("{partner-header: Id, partner-key: 'pay-{json:/ref}'}")
                        .read(call))
                .hasMessageContaining("json:/ref");
        assertThat(reader("{partner-header: Id, partner-key: '{json:/ref}-{key}'}")
                        .read(call)
                        .forPartner()
                        .headers()
                        .get("Id"))
                .isEqualTo("-k");
    }

    @Test
    void aDeferredCallThatWasStoredWithoutThePartnersHeaderIsNotDeduped() {
        KeyReader deduping = reader("{partner-dedupes: 1d, partner-header: Id}");

        assertThat(windowOfStored(reader("on"), deduping)).isZero();
        assertThat(windowOfStored(reader("{partner-header: ID}"), deduping)).isPositive();
    }

    private static long windowOfStored(KeyReader accepting, KeyReader sending) {
        KeyedRequest request = accepting.read(KeyFixtures.call("", "Idempotency-Key", "k"));
        var deferral = new Deferral("token", "POST /pay", null, null, Priority.NORMAL, 1, KeyFixtures.DAY);
        IdempotencyRecord stored = claimOf(request).deferred(deferral, Buffer.buffer(), KeyFixtures.DAY);
        return sending.stored(stored, request.forPartner()).terms().windowMillis();
    }

    private static KeyReader reader(String idempotency) {
        Upstream settings = KeyFixtures.upstream(idempotency);
        Route route = settings.routes().get(0);
        return new KeyReader(settings, route, route.idempotency(), 0);
    }

    private KeyedRequest read(int route, String body, String... headers) {
        return reader(route).read(KeyFixtures.call(body, headers));
    }

    private KeyReader reader(int index) {
        Route route = upstream.routes().get(index);
        return new KeyReader(upstream, route, route.idempotency(), 0);
    }

    private static IdempotencyRecord claimOf(KeyedRequest request) {
        return request.claim(null, "owner", new MemoryRecordStore("pg", Clock.SYSTEM, null), 0);
    }

    private static String difference(KeyedRequest repeat, IdempotencyRecord first) {
        return repeat.identity().differenceFrom(first);
    }
}
