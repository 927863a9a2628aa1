package dev.sluice.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.cache.purge.PurgeRequest;
import dev.sluice.core.Problem;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PurgingTest {
    private final CacheRig rig = new CacheRig("""
            routes:
              - match: GET /products/{id}
                cache: {ttl: 1h, stale-if-error: 1h, tags: [products, 'product-{id}']}
              - match: PUT /products/{id}
                write-through: true
              - match: POST /stock/{id}
                invalidates: ['product-{id}']
                timeout: 10s
            """);

    @ParameterizedTest
    @CsvSource({
        "POST,200,true",
        "DELETE,204,true",
        "PATCH,303,true",
        "MOVE,200,true",
        "POST,500,true",
        "POST,409,false",
        "OPTIONS,200,false"
    })
    void aWriteThatMayHaveSucceededPurgesItsPath(String method, int status, boolean purges) {
        rig.get("/products/1?full");
        rig.get("/products/2");
        rig.answers(status).call(method, "/Products//%31/");
        assertThat(cached("/products/1?full")).isEqualTo(!purges);
        assertThat(cached("/products/2")).isTrue();
    }

    @ParameterizedTest
    @CsvSource({
        "Location: /api/products/1, true",
        "Location: products/1, true",
        "Content-Location: http://shop.test/api/products/1, true",
        "Location: http://other.test/api/products/1, false",
        "Location: /products/1, false",
        "Location: not a URL, false"
    })
    void aWritePurgesThePathThatItsAnswerNames(String header, boolean purges) {
        rig.get("/products/1");
        assertThat(rig.answers(201, header).call("POST", "/orders").status()).isEqualTo(201);
        assertThat(cached("/products/1")).isEqualTo(!purges);
    }

    @Test
    void aWritePurgesItsTagsOnlyOnceTheOriginHasAnswered() {
        rig.get("/products/1");
        rig.get("/products/2");
        rig.holds().call("POST", "/stock/1");
        assertThat(cached("/products/1")).isTrue();
        rig.last().reply(200, "");
        assertThat(cached("/products/1")).isFalse();
        assertThat(cached("/products/2")).isTrue();
    }

    @Test
    void aWriteToAPathThatNoRouteCachesPurgesNothing() {
        rig.call("POST", "/payments");
        assertThat(rig.meters.get("sluice.cache.purges").counter().count()).isZero();
    }

    @Test
    void aWriteWithoutAnAnswerPurgesNowAndAgainLater() {
        rig.get("/products/1");
        rig.refuses(Problem.RATE_LIMITED).call("POST", "/stock/1");
        assertThat(cached("/products/1")).isTrue();
        rig.refuses(Problem.UPSTREAM_TIMEOUT).call("POST", "/stock/1");
        assertThat(cached("/products/1")).isFalse();
        rig.answers(200).get("/products/1");
        rig.pass(10_000);
        assertThat(cached("/products/1")).isFalse();
    }

    @Test
    void aLoadThatAWriteOvertookIsNeitherJoinedNorKept() {
        rig.holds().get("/products/1");
        CacheRig.Sent old = rig.last();
        rig.answers(200).call("DELETE", "/products/1");
        assertThat(rig.get("/products/1").text()).isEqualTo("v3");
        old.reply(200, "old");
        assertThat(rig.get("/products/1").text()).isEqualTo("v3");
    }

    @Test
    void aLoadIsNotKeptIfAWritePurgedItsAnswersOwnTag() {
        rig.holds().get("/products/1");
        rig.purge(PurgeRequest.tag("sale"));
        CacheRig.Received later = rig.get("/products/1");
        rig.answers(200).last().reply(200, "old", "Surrogate-Key: sale");
        rig.pass(0);
        assertThat(later.text()).isEqualTo("v2");
    }

    @Test
    void aPurgedCopyDoesNotStandInForAnError() {
        rig.get("/products/1");
        rig.purge(PurgeRequest.all());
        assertThat(rig.answers(503).get("/products/1").status()).isEqualTo(503);
    }

    @ParameterizedTest
    @CsvSource({"products,false", "product-1,false", "red,false", "big sale,false", "세일,false", "sale,true"})
    void anOperatorPurgesByTag(String tag, boolean stays) {
        String korean = new String("세일".getBytes(StandardCharsets.UTF_8), StandardCharsets.ISO_8859_1);
        rig.answers(200, "Surrogate-Key: " + korean + "  red", "Cache-Tag: a, big sale")
                .get("/products/1");
        rig.purge(PurgeRequest.tag(tag));
        assertThat(cached("/products/1")).isEqualTo(stays);
    }

    @Test
    void anOperatorPurgesAPathAsTyped() {
        rig.get("/products/%EC%B0%A8%20a");
        rig.purge(PurgeRequest.path("/products/차 a"));
        assertThat(cached("/products/%EC%B0%A8%20a")).isFalse();
    }

    @Test
    void aPutsAnswerBecomesTheWritersEntry() {
        rig.get("/products/1", "Authorization: other");
        rig.call("PUT", "/products/1", "Authorization: writer");
        assertThat(rig.get("/products/1", "Authorization: writer").text()).isEqualTo("v2");
        assertThat(rig.get("/products/1", "Authorization: other").text()).isEqualTo("v3");
    }

    @Test
    void aPutIsNotWrittenThroughIfItIsEmptyOrOverlappedAnother() {
        rig.answers(204).call("PUT", "/products/1");
        assertThat(cached("/products/1")).isFalse();

        rig.holds().call("PUT", "/products/1");
        CacheRig.Sent slow = rig.last();
        rig.answers(200).call("PUT", "/products/1");
        slow.reply(200, "which?");
        assertThat(cached("/products/1")).isFalse();
    }

    private boolean cached(String target) {
        return rig.get(target, "Cache-Control: only-if-cached").status() == 200;
    }
}
