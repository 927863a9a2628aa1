package dev.sluice.policy.parse;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.core.Answer;
import dev.sluice.core.Body;
import dev.sluice.policy.match.AnswerMatches;
import dev.sluice.policy.match.AnswerSample;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MatchLanguageTest {
    private static final String DONE = "{json: {/status: DONE}}";

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            true  | 429                                  | 429 |
            false | 429                                  | 430 |
            true  | [401, 5xx]                           | 599 |
            true  | {status: [404, 2XX]}                 | 204 |
            false | []                                   | 200 |
            true  | {header: "left: ZERO"}               | 200 |
            true  | {header: Left}                       | 200 |
            false | {header: "Left: 1"}                  | 200 |
            true  | {status: 403, body: 차단}            | 403 | IP 차단됨
            false | {status: 403, body: ban}             | 200 | ban
            true  | {json: {/e/0/code: [1, 704]}}        | 200 | {"e": [{"code": 704}]}
            true  | {json: {/code: 0000, /ok: true}}     | 200 | {"code": "0000", "ok": true}
            false | {json: {/code: 0000, /ok: true}}     | 200 | {"code": "0000", "ok": false}
            false | {json: {/n: 1}}                      | 200 | {"n": 1.0}
            true  | {json: {/a~1b: null}}                | 200 | {"a/b": null}
            false | {json: {/a: ""}}                     | 200 | {}
            false | {json: {/a: "{}"}}                   | 200 | {"a": {}}
            """)
    void holdsWhenEveryPartDoes(boolean holds, String match, int status, @Nullable String body) {
        MultiMap headers = MultiMap.caseInsensitiveMultiMap().add("Left", "zero");

        assertThat(matches(match)
                        .matches(new AnswerSample(status, headers, Buffer.buffer(body == null ? "" : body), true)))
                .isEqualTo(holds);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "<html>DONE</html>",
                "{\"status\":\"DONE\"",
                "{\"status\":\"DONE\"} x",
                "{\"status\":\"DONE\",\"status\":\"NO\"}"
            })
    void aBodyThatIsNotOneClearDocumentSatisfiesNoPointer(String body) {
        assertThat(matches(DONE).matches(sample("identity", body.getBytes(StandardCharsets.UTF_8))))
                .isFalse();
    }

    @Test
    void aBodyThatWasCutSatisfiesNoPointer() {
        Buffer start = Buffer.buffer("{\"status\":\"DONE\"}");

        assertThat(matches(DONE).matches(new AnswerSample(200, MultiMap.caseInsensitiveMultiMap(), start, false)))
                .isFalse();
    }

    @Test
    void readsCompressedBodies() throws IOException {
        String done = "{\"status\":\"DONE\"}";
        ByteArrayOutputStream bare = new ByteArrayOutputStream();
        try (OutputStream out = new DeflaterOutputStream(bare, new Deflater(6, true))) {
            out.write(done.getBytes(StandardCharsets.UTF_8));
        }

        assertThat(List.of(
                        sample("GZIP", gzip(done)),
                        sample("deflate", bare.toByteArray()),
                        sample("br", Base64.getDecoder().decode("GxAA+KVFdPb6piKUaFIV4NRYLq4D"))))
                .allMatch(matches(DONE)::matches);
    }

    @Test
    void decodesOnlyTheFirst64KiB() throws IOException {
        AnswerSample sample = sample("gzip", gzip("early" + " ".repeat(10 << 20) + "late"));

        assertThat(matches("{body: early}").matches(sample)).isTrue();
        assertThat(matches("{body: late}").matches(sample)).isFalse();
        assertThat(sample.isComplete()).isFalse();
    }

    @Test
    void theHeadTellsWhetherTheBodyIsNeeded() {
        AnswerMatches matches = matches("[{status: [200, 429], body: slow}, 429]");
        MultiMap none = MultiMap.caseInsensitiveMultiMap();

        assertThat(IntStream.of(200, 201, 429).mapToObj(status -> matches.needsBody(status, none)))
                .containsExactly(true, false, false);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {}                       | would match every answer
            99                       | a status from 200 to 599
            {status: []}             | at least one status
            {json: {status: DONE}}   | a JSON pointer
            {json: {/status: []}}    | at least one value
            {json: {}}               | pointers with their values
            {stauts: 200}            | did you mean 'status'?
            """)
    void refusesAMatchThatCannotWork(String match, String cause) {
        assertThatThrownBy(() -> matches(match)).hasMessageContaining(cause);
    }

    private static AnswerMatches matches(String yaml) {
        return SampleYaml.read(yaml, MatchReader::any);
    }

    private static AnswerSample sample(String coding, byte[] body) {
        MultiMap headers = MultiMap.caseInsensitiveMultiMap().add("Content-Encoding", coding);
        return AnswerSample.of(new Answer(200, null, headers, Body.of(Buffer.buffer(body))));
    }

    private static byte[] gzip(String text) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(bytes)) {
            out.write(text.getBytes(StandardCharsets.UTF_8));
        }
        return bytes.toByteArray();
    }
}
