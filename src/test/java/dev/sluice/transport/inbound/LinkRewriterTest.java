package dev.sluice.transport.inbound;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.MultiMap;
import java.net.URI;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LinkRewriterTest {
    private static final URI PARTNER = URI.create("https://api.example/v1");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            https://api.example/v1/a?page=2     | http://s:8080/pg/a?page=2
            HTTPS://API.example:443/v1          | http://s:8080/pg
            https://api.example/v1?q=$1         | http://s:8080/pg?q=$1
            //api.example/v1/a                  | http://s:8080/pg/a
            /v1/a#b                             | /pg/a#b
            a/b                                 |
            ?page=2                             |
            /v10/a                              |
            https://api.example/v10             |
            http://api.example/v1/a             |
            https://api.example:444/v1/a        |
            https://api.example.test/v1/a       |
            https://api.example@other.test/v1/a |
            https://other.test/?https://api.example/v1 |
            """)
    void rewritesOnlyWhatIsWithinTheUrl(String link, String rewritten) {
        String expected = rewritten == null ? link : rewritten;
        MultiMap headers = MultiMap.caseInsensitiveMultiMap()
                .add("Location", link)
                .add("Content-Location", link)
                .add("Link", "<" + link + ">; rel=next");

        new LinkRewriter(PARTNER, "http://s:8080/pg").rewrite(headers);

        assertThat(headers.get("Location")).isEqualTo(expected);
        assertThat(headers.get("Content-Location")).isEqualTo(expected);
        assertThat(headers.get("Link")).isEqualTo("<" + expected + ">; rel=next");
    }

    @Test
    void rewritesEveryLinkButNoQuotedText() {
        String links = "<%1$s/a>; title=\"x \\\" <https://api.example/v1/t>\", <%1$s/b,c>";
        MultiMap headers = MultiMap.caseInsensitiveMultiMap()
                .add("Link", links.formatted(PARTNER))
                .add("Link", "<" + PARTNER + "/d>");

        new LinkRewriter(PARTNER, "http://pg").rewrite(headers);

        assertThat(headers.getAll("Link")).containsExactly(links.formatted("http://pg"), "<http://pg/d>");
    }

    @Test
    void aPathNeverBecomesAHost() {
        MultiMap headers = MultiMap.caseInsensitiveMultiMap().add("Location", "/v1//other.test/a");

        new LinkRewriter(PARTNER, "http://pg").rewrite(headers);

        assertThat(URI.create(headers.get("Location")).getHost()).isNull();
    }
}
