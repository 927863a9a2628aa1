package dev.sluice.ratelimit.pause;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.policy.match.AnswerSample;
import dev.sluice.ratelimit.LimitFixtures;
import dev.sluice.testing.FakeLoop;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PauseRulesTest {
    private static final long NO_PAUSE = -1;

    private final PauseRules rules = new PauseRules(LimitFixtures.upstream("""
                    pause-on:
                      - {status: 403, body: 차단, for: 30min}
                      - {status: 403, header: 'X-Remaining: 0', until-header: X-Reset, for: 7s}
                      - {status: 429, header: 'X-Ban: yes', for: 2h}
                      - {status: 418, until-header: retry-after-ms}
                      - {status: 4xx, json: {/code: lock_timeout}, for: 0}
                    """).pauseOn());

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            4                             | 4000
            2.0                           | 2000
            0.25                          | 250
            0                             | 0
            Mon, 07 Jan 2030 00:01:30 GMT | 90000
            1893974460                    | 60000
            1893974460500                 | 60500
            2030-01-07T09:00:20+09:00     | 20000
            6m0s                          | 360000
            1.5s                          | 1500
            1m20ms                        | 60020
            86400                         | 3600000
            soon                          | 7000
            -5                            | 7000
            1e9                           | 7000
            NaN                           | 7000
            99999999999999999999999       | 7000
            1500000000                    | 7000
            6m0                           | 7000
            ''                            | 7000
            """)
    void readsAResetInAnyFormAndFallsBackOnNonsense(String value, long millis) {
        assertThat(pause(403, new byte[0], "X-Remaining", "0", "X-Reset", value))
                .isEqualTo(millis);
    }

    @Test
    void theBuiltInRulesAre429And503WithRetryAfter() {
        assertThat(pause(429, new byte[0])).isEqualTo(5000);
        assertThat(pause(503, new byte[0], "Retry-After", "9")).isEqualTo(9000);
        assertThat(pause(503, new byte[0])).isEqualTo(NO_PAUSE);
        assertThat(pause(403, new byte[0], "X-Remaining", "10")).isEqualTo(NO_PAUSE);
    }

    @Test
    void ownRulesComeFirstAndALongForRaisesTheCap() {
        assertThat(pause(429, new byte[0], "X-Ban", "YES")).isEqualTo(7_200_000);
        assertThat(pause(429, new byte[0], "X-Ban", "yes", "Retry-After", "86400"))
                .isEqualTo(7_200_000);
    }

    @Test
    void forZeroPausesNothingWhateverTheAnswerAsksFor() {
        byte[] locked = "{\"code\": \"lock_timeout\"}".getBytes(StandardCharsets.UTF_8);
        assertThat(pause(429, locked, "Retry-After", "30")).isZero();
    }

    @Test
    void theNamedHeaderComesBeforeRetryAfter() {
        assertThat(pause(418, new byte[0], "retry-after-ms", "120", "Retry-After", "1"))
                .isEqualTo(120);
        assertThat(pause(418, new byte[0], "retry-after-ms", "?", "Retry-After", "1"))
                .isEqualTo(1000);
    }

    @Test
    void aDateIsReadOnThePartnersOwnClock() {
        assertThat(pause(
                        429,
                        new byte[0],
                        "Date",
                        "Sun, 06 Jan 2030 23:59:50 GMT",
                        "Retry-After",
                        "Sun, 06 Jan 2030 23:59:58 GMT"))
                .isEqualTo(8000);
    }

    @Test
    void findsTheTextInTheAnswersCharsetAndEncoding() throws IOException {
        byte[] korean = "IP가 차단되었습니다".getBytes(Charset.forName("EUC-KR"));
        var zipped = new ByteArrayOutputStream();
        try (var out = new GZIPOutputStream(zipped)) {
            out.write("차단".getBytes(StandardCharsets.UTF_8));
        }

        assertThat(pause(403, korean, "Content-Type", "text/html; charset=euc-kr"))
                .isEqualTo(1_800_000);
        assertThat(pause(403, zipped.toByteArray(), "Content-Encoding", "gzip")).isEqualTo(1_800_000);
        assertThat(pause(403, korean)).isEqualTo(NO_PAUSE);
    }

    private long pause(int status, byte[] body, String... namesAndValues) {
        MultiMap headers = MultiMap.caseInsensitiveMultiMap();
        for (int i = 0; i < namesAndValues.length; i += 2) {
            headers.add(namesAndValues[i], namesAndValues[i + 1]);
        }
        return rules.match(new AnswerSample(status, headers, Buffer.buffer(body), true))
                .map(rule -> PauseRules.pauseMillis(rule, headers, FakeLoop.EPOCH))
                .orElse(NO_PAUSE);
    }
}
