package dev.sluice.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.Problem;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code cache: on}, by the sections of RFC 9111. The clock starts on Monday, 2030-01-07, at midnight. */
class HttpCachingTest {
    private static final String MINUTE = "Cache-Control: max-age=60";
    private static final String YESTERDAY = "Sun, 06 Jan 2030 00:00:00 GMT";

    private final CacheRig rig = CacheRig.caching("");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            60 | Cache-Control: max-age=60
            60 | Cache-Control: MAX-AGE="60"
            60 | Cache-Control: max-age=0060, max-age=5
            60 | Cache-Control: note="a, max-age=5", max-age=60
            60 | Cache-Control: public & Cache-Control: max-age=60
            10 | Cache-Control: max-age=60, s-maxage=10
            60 | Cache-Control: max-age=60 & Expires: 0
            30 | Expires: Mon, 07 Jan 2030 00:00:30 GMT
            30 | Expires: Monday, 07-Jan-30 00:00:30 GMT
            30 | Expires: Mon Jan  7 00:00:30 2030
            30 | Date: Mon, 07 Jan 2030 01:00:00 GMT & Expires: Mon, 07 Jan 2030 01:00:30 GMT
            20 | Cache-Control: max-age=60 & Age: 40
            20 | Cache-Control: max-age=60 & Age: 40, 0
            60 | Cache-Control: max-age=60 & Age: -40
            """)
    void anAnswerIsFreshForAsLongAsItSays(int seconds, String headers) {
        rig.answers(200, headers.split(" & ", -1)).get("/a");
        rig.pass(seconds * 1000L - 1);
        assertThat(rig.get("/a").text()).isEqualTo("v1");
        rig.pass(1);
        assertThat(rig.get("/a").text()).isEqualTo("v2");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "Content-Type: text/plain",
                "Cache-Control: max-age=0",
                "Cache-Control: max-age=-5",
                "Cache-Control: max-age=1e3",
                "Cache-Control: max-age=60, No-Store",
                "Cache-Control: max-age=60, no-cache",
                "Cache-Control: max-age=60, private",
                "Cache-Control: max-age=60, private=\"X-Mine\"",
                "Cache-Control: max-age=60 & Set-Cookie: a=b",
                "Cache-Control: max-age=60 & Vary: Accept, *",
                "Cache-Control: max-age=60 & Age: 99999999999999999999",
                "Cache-Control: max-age=60 & Date: " + YESTERDAY,
                "Cache-Control: max-age=60 & Content-Type: text/event-stream",
                "Expires: 0",
                "Expires: " + YESTERDAY
            })
    void theseAnswersAreNotReused(String headers) {
        rig.answers(200, headers.split(" & ", -1)).get("/a");
        assertThat(rig.get("/a").text()).isEqualTo("v2");
    }

    @ParameterizedTest
    @CsvSource({"203,1", "204,1", "301,1", "302,1", "404,1", "410,1", "500,1", "599,1", "206,2"})
    void anyWholeAnswerWithALifetimeIsStored(int status, int calls) {
        rig.answers(status, MINUTE).get("/a");
        assertThat(rig.get("/a").status()).isEqualTo(status);
        assertThat(rig.sent).hasSize(calls);
    }

    @Test
    void mustUnderstandKeepsOutAnUnknownStatus() {
        rig.answers(599, MINUTE + ", must-understand").get("/a");
        assertThat(rig.get("/a").text()).isEqualTo("v2");
    }

    @Test
    void aHitTellsItsAgeAndKeepsTheOriginsDate() {
        CacheRig.Received miss =
                rig.answers(200, MINUTE, "Age: 5", "Cache-Status: cdn; hit").get("/a");
        rig.pass(12_000);
        CacheRig.Received hit = rig.get("/a");
        assertThat(miss.answer().result().headers().getAll("Cache-Status"))
                .containsExactly("cdn; hit", "sluice; fwd=miss; stored");
        assertThat(hit.answer().result().headers().getAll("Cache-Status"))
                .containsExactly("cdn; hit", "sluice; hit; ttl=43; detail=l1");
        assertThat(hit.header("Age")).isEqualTo("17");
        assertThat(hit.header("Date")).isEqualTo("Mon, 07 Jan 2030 00:00:00 GMT");
    }

    @Test
    void theOriginsDelayCountsAsAge() {
        rig.holds().get("/a");
        rig.pass(3000);
        rig.last().reply(200, "slow", MINUTE);
        assertThat(rig.get("/a").header("Age")).isEqualTo("3");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            max-age=60                  | v2
            max-age=60, public          | v1
            max-age=60, must-revalidate | v1
            s-maxage=60                 | v1
            """)
    void anAuthorizedAnswerIsStoredOnlyIfItAllowsThat(String directives, String second) {
        rig.answers(200, "Cache-Control: " + directives).get("/a", "Authorization: Bearer a");
        assertThat(rig.get("/a", "Authorization: Bearer a").text()).isEqualTo(second);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            30 | Cache-Control: no-cache                     | v2
            30 | Pragma: no-cache                            | v2
            30 | Cache-Control: no-store                     | v2
            0  | Cache-Control: max-age=0                    | v2
            30 | Cache-Control: max-age=29                   | v2
            30 | Cache-Control: max-age=31                   | v1
            30 | Cache-Control: min-fresh=31                 | v2
            30 | Cache-Control: min-fresh=29                 | v1
            70 | Cache-Control: max-stale=9                  | v2
            70 | Cache-Control: max-stale=11                 | v1
            70 | Cache-Control: max-stale                    | v1
            70 | Cache-Control: max-stale, max-age=65        | v2
            30 | Cache-Control: only-if-cached               | v1
            70 | Cache-Control: only-if-cached               | not-cached
            30 | Range: bytes=1-1                            | 1
            30 | If-Match: "a"                               | v2
            """)
    void aRequestSaysWhatItAccepts(int age, String header, String text) {
        rig.answers(200, MINUTE).get("/a");
        rig.pass(age * 1000L);
        assertThat(rig.get("/a", header).text()).isEqualTo(text);
    }

    @Test
    void aReloadByOneCallerServesTheNextButANoStoreDoesNot() {
        rig.answers(200, MINUTE).get("/a");
        assertThat(rig.get("/a", "Cache-Control: no-cache").cacheStatus())
                .isEqualTo("sluice; fwd=request; fwd-status=200; stored");
        assertThat(rig.get("/a", "Cache-Control: no-store").cacheStatus()).isEqualTo("sluice; fwd=bypass");
        assertThat(rig.get("/a").text()).isEqualTo("v2");
        assertThat(rig.sent).allMatch(sent -> sent.call().miss());
    }

    @ParameterizedTest
    @ValueSource(strings = {"must-revalidate", "proxy-revalidate", "no-cache", "s-maxage=1"})
    void anAnswerCanForbidStaleUse(String directive) {
        rig.answers(200, "Cache-Control: max-age=1, " + directive, "ETag: \"a\"")
                .get("/a");
        rig.pass(2000);
        rig.refuses(Problem.UPSTREAM_UNREACHABLE);
        assertThat(rig.get("/a", "Cache-Control: max-stale").status()).isEqualTo(502);
    }

    @Test
    void variantsLiveSideBySide() {
        rig.answers(200, MINUTE, "Vary: accept-language");
        for (int round = 0; round < 2; round++) {
            assertThat(rig.get("/a", "Accept-Language: ko, en").text()).isEqualTo("v1");
            assertThat(rig.get("/a", "Accept-Language: en").text()).isEqualTo("v2");
            assertThat(rig.get("/a").text()).isEqualTo("v3");
            assertThat(rig.get("/a", "Accept-Language:").text()).isEqualTo("v4");
        }
        assertThat(rig.get("/a", "accept-language: ko", "Accept-Language: en", "Other: 1")
                        .text())
                .isEqualTo("v1");
    }

    @Test
    void anEncodedBodyVariesEvenIfTheOriginForgetsToSaySo() {
        rig.answers(200, MINUTE, "Content-Encoding: gzip").get("/a", "Accept-Encoding: gzip");
        assertThat(rig.answers(200, MINUTE).get("/a").text()).isEqualTo("v2");
    }

    @Test
    void aStaleCopyIsRevalidatedAndTakesTheNewHeaders() {
        rig.answers(200, MINUTE, "ETag: \"a\"", "Last-Modified: " + YESTERDAY, "Note: old", "Kept: yes", "Age: 50")
                .get("/a");
        rig.pass(60_000);
        CacheRig.Received got = rig.answers(304, "Cache-Control: max-age=100", "Note: new", "Content-Length: 0")
                .get("/a", "If-None-Match: \"mine\"");

        assertThat(rig.last().header("If-None-Match")).isEqualTo("\"a\"");
        assertThat(rig.last().header("If-Modified-Since")).isEqualTo(YESTERDAY);
        assertThat(got.cacheStatus()).isEqualTo("sluice; fwd=stale; fwd-status=304; stored");
        assertThat(List.of(got.text(), got.header("Note"), got.header("Kept"), got.header("Content-Length")))
                .containsExactly("v1", "new", "yes", "2");
        rig.pass(99_000);
        assertThat(rig.get("/a").cacheStatus()).contains("hit");
    }

    @Test
    void noCacheIsConfirmedAtEveryUse() {
        rig.answers(200, "Cache-Control: no-cache", "ETag: \"a\"").get("/a");
        rig.answers(304);
        assertThat(List.of(rig.get("/a").text(), rig.get("/a").text())).containsOnly("v1");
        assertThat(rig.sent).hasSize(3);
    }

    @Test
    void a304WithAnotherETagIsNotUsed() {
        rig.answers(200, "Cache-Control: no-cache", "ETag: \"a\"").get("/a");
        rig.script(sent -> sent.reply(sent.header("If-None-Match") == null ? 200 : 304, "new", "ETag: \"b\""));
        assertThat(rig.get("/a").text()).isEqualTo("new");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            304 | If-None-Match: "a,b"
            304 | If-None-Match: "x", W/"a,b"
            304 | If-None-Match: *
            200 | If-None-Match: "a"
            304 | If-Modified-Since: Sun, 06 Jan 2030 00:00:00 GMT
            200 | If-Modified-Since: Sat, 05 Jan 2030 23:59:59 GMT
            200 | If-Modified-Since: soon
            200 | If-None-Match: "x" & If-Modified-Since: Sun, 06 Jan 2030 00:00:00 GMT
            """)
    void aCallersConditionsAreAnsweredOnAMissAndOnAHit(int status, String conditions) {
        rig.answers(200, MINUTE, "ETag: \"a,b\"", "Last-Modified: " + YESTERDAY);
        for (int i = 0; i < 2; i++) {
            CacheRig.Received got = rig.get("/a", conditions.split(" & ", -1));
            assertThat(got.status()).isEqualTo(status);
            assertThat(got.text()).isEqualTo(status == 304 ? "" : "v1");
            assertThat(got.header("ETag")).isEqualTo("\"a,b\"");
        }
        assertThat(rig.get("/a").text()).isEqualTo("v1");
    }

    @Test
    void headIsAnsweredFromAGetAndNeverAnswersOne() {
        rig.script(sent -> sent.reply(200, "", MINUTE)).call("HEAD", "/a");
        assertThat(rig.answers(200, MINUTE).get("/a").text()).isEqualTo("v2");
        CacheRig.Received head = rig.call("HEAD", "/a");
        assertThat(head.text()).isEmpty();
        assertThat(head.header("Content-Length")).isEqualTo("2");
        assertThat(rig.sent).hasSize(2);
    }

    @Test
    void aHeadThatDescribesAnotherBodyEndsTheEntry() {
        rig.answers(200, MINUTE, "ETag: \"a\"").get("/a");
        rig.answers(200, MINUTE, "ETag: \"b\"").call("HEAD", "/a", "Cache-Control: no-cache");
        assertThat(rig.get("/a").text()).isEqualTo("v3");
    }
}
