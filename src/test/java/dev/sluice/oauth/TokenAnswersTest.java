package dev.sluice.oauth;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.policy.match.AnswerSample;
import dev.sluice.policy.model.OAuthSettings;
import dev.sluice.testing.FakeLoop;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The clock stands at 1893974400, which is 2030-01-07 at midnight. */
class TokenAnswersTest {
    private final FakeLoop clock = new FakeLoop();

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            false | 600                         |                               | 595
            false | "600"                       |                               | 595
            false | 599.5                       |                               | 594
            false | null                        |                               | 3595
            true  | 1893975000                  |                               | 595
            true  | 1893975000000               |                               | 595
            true  | "2030-01-07T09:10:00+09:00" |                               | 595
            true  | 1893978600                  | Mon, 07 Jan 2030 01:00:00 GMT | 594
            """)
    void readsTheLifetime(boolean isTime, String expiry, @Nullable String date, long usableSeconds) {
        AccessToken token = read(200, "{\"t\": \"abc\", \"e\": " + expiry + "}", isTime, date);

        assertThat(token.value().reveal()).isEqualTo("abc");
        assertThat(token.expiresAt() / 1000).isEqualTo(usableSeconds);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            401 | {"error": "invalid_client"}  | answered 401 invalid_client.
            400 | {"error": "bad secret-1234"} | answered 400.
            302 | ``                           | answered 302.
            200 | <html>                       | not JSON with a token at /t
            200 | {"t": null}                  | not JSON with a token at /t
            200 | {"t": "a\\r\\nX: secret"}    | not JSON with a token at /t
            200 | {"t": "secret", "e": 0}      | has expired
            """)
    void namesTheCauseAndQuotesNothing(int status, String body, String cause) {
        assertThatThrownBy(() -> read(status, body, false, null))
                .hasMessageContaining(cause)
                .hasMessageNotContaining("secret");
    }

    private AccessToken read(int status, String body, boolean isTime, @Nullable String date) {
        MultiMap headers = MultiMap.caseInsensitiveMultiMap();
        if (date != null) {
            headers.add("Date", date);
        }
        return TokenAnswers.read(
                new AnswerSample(status, headers, Buffer.buffer(body), true),
                new OAuthSettings.TokenPointers("/t", "/e", isTime),
                clock.millis(),
                clock);
    }
}
