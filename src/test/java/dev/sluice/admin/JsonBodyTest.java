package dev.sluice.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JsonBodyTest {

    @ParameterizedTest
    @ValueSource(strings = {"{\"tag\":\"상품\"}", "\uFEFF{ \"tag\" : \"상품\", \"all\": false }\r\n"})
    void readsABodyAsItWasTypedOrSaved(String text) {
        JsonBody body = read(text);

        assertThat(body.requiredText("tag")).isEqualTo("상품");
        assertThat(body.flag("all")).isFalse();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            ``                          | needs "tag"
            {'tag': 'a'}                | double quotes
            {"tag": "a"                 | not valid JSON
            ["tag"]                     | must be a JSON object
            {"tags": "a"}               | unknown key "tags". This call takes tag, all.
            {"tag": "a", "tag": "b"}    | "tag" twice
            {"tag": ["a"]}              | "tag" must be text
            {"tag": "a", "all": "true"} | true or false
            {"tag": "a"} {}             | nothing after it
            """)
    void namesWhatIsWrong(String text, String message) {
        assertThatThrownBy(() -> {
                    JsonBody body = read(text);
                    body.requiredText("tag");
                    body.flag("all");
                })
                .isInstanceOf(AdminProblem.class)
                .hasMessageContaining(message);
    }

    @Test
    void refusesALargeBodyUnread() {
        assertThatThrownBy(() -> JsonBody.read(new byte[JsonBody.MAX_BYTES + 1]))
                .hasMessageContaining("64 KiB");
    }

    private static JsonBody read(String text) {
        return JsonBody.read(text.getBytes(StandardCharsets.UTF_8), "tag", "all");
    }
}
