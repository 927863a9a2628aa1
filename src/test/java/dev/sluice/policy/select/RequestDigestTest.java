package dev.sluice.policy.select;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.Message;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RequestDigestTest {
    private static final String JSON = "application/json";

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            true  | {"a":1,"b":{"c":[1,2],"d":null}} | { "b": {"d":null, "c":[1, 2]}, "a": 1 }
            true  | {"a":"é/"}                       | {"\\u0061":"\\u00e9\\/"}
            false | {"a":1}                          | {"a":1.0}
            false | {"a":1}                          | {"a":"1"}
            false | {"a":12345678901234567890}       | {"a":12345678901234567891}
            false | [1,2]                            | [2,1]
            false | [[1],2]                          | [[1,2]]
            false | {"a":"b c"}                      | {"a":"bc"}
            false | {"a":null}                       | {}
            false | {"a":1,"a":2}                    | {"a":2,"a":1}
            false | {"a":1,"a":2}                    | {"a":2}
            false | {"a":1} 2                        | {"a":1} 3
            false | {"a":"\\ud800"}                  | {"a":"\\ud801"}
            false | {"a":1                           | {"a": 1
            """)
    void jsonCountsByMeaning(boolean same, String first, String second) {
        assertThat(digest("/", JSON, first).equals(digest("/", JSON + "; charset=UTF-8", second)))
                .isEqualTo(same);
    }

    @Test
    void otherTextCountsByteForByte() {
        assertThat(digest("/", "text/plain", "[1]")).isNotEqualTo(digest("/", "text/plain", "[ 1]"));
    }

    @Test
    void aChangeAnywhereInALargeDocumentCounts() {
        List<String> members = IntStream.range(0, 20_000)
                .mapToObj(i -> "\"m" + i + "\":{\"v\":" + i + "}")
                .collect(Collectors.toCollection(ArrayList::new));
        String first = digest("/", JSON, "{" + String.join(",", members) + "}");
        Collections.shuffle(members, new Random(1));
        String shuffled = "{" + String.join(",", members) + "}";

        assertThat(digest("/", JSON, shuffled)).isEqualTo(first);
        assertThat(digest("/", JSON, shuffled.replace(":777}", ":778}"))).isNotEqualTo(first);
    }

    @Test
    void aDocumentPastTheBoundsCountsByteForByte() {
        String deep = "[".repeat(100_000) + "]".repeat(100_000);

        assertThat(digest("/", JSON, deep))
                .isEqualTo(digest("/", JSON, deep))
                .isNotEqualTo(digest("/", JSON, deep + " "));
    }

    @Test
    void aMultipartBoundaryDoesNotCount() {
        assertThat(multipart("one", "100"))
                .isEqualTo(multipart("another", "100"))
                .isNotEqualTo(multipart("one", "101"));
        assertThat(multipart("a", "x\r\n--ab")).isNotEqualTo(multipart("c", "x\r\n--cb"));
    }

    @Test
    void compareLeavesOutTheRestOfTheBodyAndQuery() {
        String[] compare = {"json:/amount", "json:/card", "query:mid"};
        String first = digest("/pay?mid=1&ts=1", JSON, "{\"amount\":5,\"card\":{\"a\":1,\"b\":2},\"ts\":1}", compare);

        assertThat(digest("/pay?ts=2&mid=1", JSON, "{\"ts\":2,\"card\":{\"b\":2,\"a\":1},\"amount\":5}", compare))
                .isEqualTo(first);
        assertThat(List.of(
                        digest("/pay?mid=2", JSON, "{\"amount\":5,\"card\":{\"a\":1,\"b\":2}}", compare),
                        digest("/pay?mid=1", JSON, "{\"amount\":6,\"card\":{\"a\":1,\"b\":2}}", compare),
                        digest("/refund?mid=1", JSON, "{\"amount\":5,\"card\":{\"a\":1,\"b\":2}}", compare)))
                .doesNotContain(first);
        assertThat(digest("/", JSON, "broken", compare)).isNotEqualTo(digest("/", JSON, "broken too", compare));
    }

    private static String multipart(String boundary, String amount) {
        String body = "--%s\r\nContent-Disposition: form-data; name=\"amount\"\r\n\r\n%s\r\n--%s--\r\n";
        return digest("/", "multipart/form-data; boundary=" + boundary, body.formatted(boundary, amount, boundary));
    }

    private static String digest(String target, String type, String body, String... compare) {
        MultiMap headers = MultiMap.caseInsensitiveMultiMap().add("Content-Type", type);
        return RequestDigest.of(
                new Message(HttpMethod.POST, target, headers, Buffer.buffer(body), null, Map.of()),
                Stream.of(compare).map(Selectors::parse).toList());
    }
}
