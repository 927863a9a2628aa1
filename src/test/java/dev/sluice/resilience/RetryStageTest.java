package dev.sluice.resilience;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.Message;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.parse.PolicyReader;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RetryStageTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            GET    | retries: 1                          |     | always
            POST   | retries: 1                          | key | never
            PUT    | retries: 1                          |     | never
            GET    | one-at-a-time: lock                 |     | never
            GET    | idempotency: {required: false}      |     | never
            POST   | idempotency: {required: true}       | key | never
            POST   | idempotency: {partner-dedupes: 1h}  |     | never
            POST   | idempotency: {partner-dedupes: 1h}  | key | for an hour
            """)
    void knowsHowLongAWrittenCallMayBeWrittenAgain(String method, String setting, String key, String expected) {
        Route route = PolicyReader.parse(
                        "upstreams: {pg: {url: 'http://127.0.0.1', routes: [{match: /x, %s}]}}".formatted(setting))
                .upstreams()
                .get("pg")
                .routes()
                .get(0);
        MultiMap headers = MultiMap.caseInsensitiveMultiMap();
        if (key != null) {
            headers.add("Idempotency-Key", key);
        }
        Message message = new Message(HttpMethod.valueOf(method), "/x", headers, Buffer.buffer(), null, Map.of());

        assertThat(RetryStage.safeUntil(route, message, 5))
                .isEqualTo(Map.of("always", Long.MAX_VALUE, "never", Long.MIN_VALUE, "for an hour", 3_600_005L)
                        .get(expected));
    }
}
