package dev.sluice.policy.select;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.core.Digest;
import dev.sluice.core.Message;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.policy.syntax.PathNormalizer;
import dev.sluice.policy.syntax.PercentEncoding;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import java.nio.charset.Charset;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SelectorsTest {
    private static final String FORM = "application/x-www-form-urlencoded";
    private static final String JSON = "application/json";

    @Test
    void readsTheCallerAHeaderAndAVariable() {
        MultiMap headers = MultiMap.caseInsensitiveMultiMap()
                .add("M-ID", "7")
                .add("m-id", "7")
                .add("Two", "1")
                .add("Two", "2")
                .add("Empty", "");
        Message message = new Message(HttpMethod.GET, "/", headers, Buffer.buffer(), "checkout", Map.of("id", "9"));

        assertThat(Stream.of(
                        "caller",
                        "header:m-Id",
                        "header:Empty",
                        "header:None",
                        "path:id",
                        "form:a",
                        "json:/a",
                        "query:a"))
                .map(selector -> Selectors.parse(selector).pick(message))
                .containsExactly("checkout", "7", null, null, "9", null, null, null);
        assertRefused(() -> Selectors.parse("header:two").pick(message), "more than once");
    }

    @ParameterizedTest
    @CsvSource({
        "id=1, 1",
        "xid=2&id=a+b%2B&idx=3, a b+",
        "%69d=%ED%95%9C, 한",
        "id=1&id=%31, 1",
        "id=a=b, a=b",
        "id=, ",
        "id, ",
        "id=5%, 5%"
    })
    void readsQueriesAndFormsAlike(String fields, String value) {
        Message message = new Message(
                HttpMethod.GET, "/x?" + fields, MultiMap.caseInsensitiveMultiMap(), Buffer.buffer(), null, Map.of());

        assertThat(Selectors.parse("query:id").pick(message)).isEqualTo(value);
        assertThat(pick("form:id", FORM, fields)).isEqualTo(value);
    }

    @Test
    void readsABodyInItsDeclaredCharset() {
        String hangul = PercentEncoding.octets("한글", Charset.forName("EUC-KR"));

        assertThat(pick("form:n", FORM + "; charset=euc-kr", "n=%C7%D1%B1%DB")).isEqualTo("한글");
        assertThat(pick("form:한글", FORM + ";Charset=\"EUC-KR\"", hangul + "=" + hangul))
                .isEqualTo("한글");
        assertThat(pick("json:/n", JSON + "; charset=euc-kr", "{\"n\":\"" + hangul + "\"}"))
                .isEqualTo("한글");
        assertRefused(() -> pick("json:/n", JSON, "{\"n\":\"" + hangul + "\"}"), "charset");
        assertRefused(() -> pick("form:n", FORM + "; charset=klingon", "n=1"), "unknown");
        assertRefused(() -> pick("form:n", FORM + "; charset=utf-16", "n=1"), "ASCII");
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "EUC-KR", "Shift_JIS"})
    void noTwoByteStringsGiveOneValue(String charset) {
        Charset declared = Charset.forName(charset);

        assertThat(IntStream.range(0, 1 << 16)
                        .mapToObj(i -> PercentEncoding.text("" + (char) (i >> 8) + (char) (i & 0xff), declared))
                        .map(Digest::of)
                        .distinct()
                        .count())
                .isEqualTo(1 << 16);
    }

    @Test
    void readsAMultipartField() {
        String type = "multipart/form-data; boundary=\"b\"";
        String file = "--b\r\nContent-Disposition: form-data; name=\"f\"; filename=\"x; name=id\"\r\n\r\nid=9\r\n";
        String field = "--b\r\ncontent-disposition: form-data; name=id\r\n\r\n%s\r\n";

        assertThat(pick("form:id", type, file + field.formatted("a+b") + "--b--\r\n"))
                .isEqualTo("a+b");
        assertRefused(
                () -> pick("form:id", type, field.formatted("1") + field.formatted("2") + "--b--"), "more than once");
        assertRefused(() -> pick("form:id", type, field.formatted("1")), "malformed");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /a/b    | {"b":0,"a":{"x":[{"b":1}],"b":"v"}} | v
            /a/1/b  | {"a":[{"b":1},{"b":2.50}]}          | 2.50
            /a~1b   | {"a/b":true}                        | true
            /a      | {"\\u0061":"\\u0031","a":1,"z":1,"z":2} | 1
            /a      | {"a":null}                          |
            /a/b    | {"a":5}                             |
            /a      | []                                  |
            """)
    void followsAJsonPointer(String pointer, String body, String value) {
        assertThat(pick("json:" + pointer, JSON, body)).isEqualTo(value);
        assertThat(pick("json:" + pointer, JSON, PathNormalizer.asSent("\ufeff" + body)))
                .isEqualTo(value);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"a":{"b":1,"b":2}}       | more than once
            {"a":{"b":1},"a":{}}      | more than once
            {"a":{"b":1}} {}          | more than one JSON value
            {"a":{"b":1},             | not JSON
            {"a":[1                   | not JSON
            a=1                       | not JSON
            {"a":{"b":[1]}}           | an object or an array
            {"a":{"b":"\\ud800"}}     | not Unicode
            """)
    void refusesJsonThatAPartnerMightReadOtherwise(String body, String cause) {
        assertRefused(() -> pick("json:/a/b", JSON, body), cause);
    }

    @Test
    void refusesWhatIsTooMuchToRead() {
        assertRefused(() -> pick("json:/a", JSON, "[".repeat(1_000_000)), "nested");
        assertRefused(() -> pick("json:/a", JSON, "{\"a\":\"" + "x".repeat(100_000) + "\"}"), "too long");
        assertRefused(() -> pick("form:a", FORM, "a=" + "x".repeat(100_000)), "longer than");
        assertRefused(() -> pick("json:/a", JSON, " ".repeat(SelectableBody.LARGEST + 1)), "larger than");
        assertThat(pick("json:/a", JSON, "{\"big\":\"" + "x".repeat(1_000_000) + "\",\"a\":1}"))
                .isEqualTo("1");
    }

    @Test
    void refusesACompressedBody() {
        Message message = message(FORM, "a=1");
        message.headers().add("Content-Encoding", "gzip");

        assertRefused(() -> Selectors.parse("form:a").pick(message), "compressed");
    }

    private static void assertRefused(Runnable pick, String cause) {
        assertThatThrownBy(pick::run).isInstanceOfSatisfying(Refusal.class, refusal -> {
            assertThat(refusal.problem()).isEqualTo(Problem.BAD_REQUEST);
            assertThat(refusal.detail()).contains(cause);
        });
    }

    private static String pick(String selector, String type, String octets) {
        return Selectors.parse(selector).pick(message(type, octets));
    }

    private static Message message(String type, String octets) {
        MultiMap headers = MultiMap.caseInsensitiveMultiMap().add("Content-Type", type);
        return new Message(HttpMethod.POST, "/", headers, Buffer.buffer(octets, "ISO-8859-1"), null, Map.of());
    }
}
