package dev.sluice.cache;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The finer points of RFC 9111, by its sections. The fake clock starts on 2030-01-07. */
class Rfc9111Test {
    private static final String FRESH = "Cache-Control: max-age=60";

    private final CacheRig rig = CacheRig.caching("");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Thu, 18 Aug 2050 02:01:18 GMT     | 1
            THU, 18 AUG 2050 02:01:18 gmt     | 1
            Thursday, 18-Aug-50 02:01:18 GMT  | 1
            Thu Aug  8 02:01:18 2050          | 1
            Thu, 18 Aug 2050 02:01:18 UTC     | 2
            Thu, 18 Aug 2050 02:01:18 AEST    | 2
            Thu, 18 Aug 50 02:01:18 GMT       | 2
            Thu 18 Aug 2050 02:01:18 GMT      | 2
            Thu, 18  Aug  2050 02:01:18 GMT   | 2
            Thu, 18-Aug-2050 02:01:18 GMT     | 2
            Thu, 18 Aug 2050 02.01.18 GMT     | 2
            Thu, 18 Aug 2050 2:01:18 GMT      | 2
            Thu, 31 Feb 2050 02:01:18 GMT     | 2
            0                                 | 2
            2050-08-18T02:01:18Z              | 2
            """)
    void onlyAWellFormedExpiresIsInTheFuture(String expires, int loads) {
        assertThat(loadsOfTwoReads(rig.answers(200, "Expires: " + expires))).isEqualTo(loads);
    }

    @Test
    void aRepeatedExpiresIsInThePast() {
        String expires = "Expires: Thu, 18 Aug 2050 02:01:18 GMT";
        assertThat(loadsOfTwoReads(rig.answers(200, expires, expires))).isEqualTo(2);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            max-age=60                             | 70, 0       | 2
            max-age=60                             | 0, 70       | 1
            max-age=60                             | -70         | 1
            max-age=60                             | 70.0        | 1
            max-age=60                             | 99999999999 | 2
            max-age=60.0                           | 0           | 2
            a="b\\\\", max-age=60                  | 0           | 1
            a="b, max-age=60"                      | 0           | 2
            max-age=60, no-store, must-understand  | 0           | 1
            """)
    void readsLifetimesAndAges(String control, String age, int loads) {
        assertThat(loadsOfTwoReads(rig.answers(200, "Cache-Control: " + control, "Age: " + age)))
                .isEqualTo(loads);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            max-age=60                 | no-store   | 1
            max-age=60;a=b, other=(1)  | private    | 1
            no-store                   | max-age=60 | 2
            private                    | max-age=60 | 2
            max-age=0                  | max-age=60 | 2
            must-revalidate            | max-age=60 | 2
            max-age=0, max-age=60      | no-store   | 1
            max-age=60, no-store=?0    | no-store   | 1
            max-age="60"               | no-store   | 2
            max-age=60, &&&            | no-store   | 2
            no-store, &&&              | max-age=60 | 1
            ''                         | max-age=60 | 1
            """)
    void aValidTargetedFieldIsObeyedAlone(String targeted, String usual, int loads) {
        String[] headers = {
            "CDN-Cache-Control: " + targeted, "Cache-Control: " + usual, "Expires: Thu, 18 Aug 2050 02:01:18 GMT"
        };
        assertThat(loadsOfTwoReads(
                        CacheRig.caching("control-header: CDN-Cache-Control").answers(200, headers)))
                .isEqualTo(loads);
        assertThat(loadsOfTwoReads(rig.answers(200, headers))).isEqualTo(usual.equals("max-age=60") ? 1 : 2);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Accept-Encoding | gzip, br           | BR,gzip            | 1
            Accept-Language | en-US, de;q=0.5    | de ; Q=0.5,en-us   | 1
            Accept-Language | en, de;q=0.5       | de, en;q=0.5       | 2
            Accept          | text/x;level=A     | text/x;level=a     | 2
            Region          | a,b                | a,  b              | 1
            Region          | a, b               | b, a               | 2
            Region          | a                  | A                  | 2
            Region          | "a,b"              | "a, b"             | 2
            Region          | a,,b               | a,b                | 2
            User-Agent      | x (a,b)            | x (a, b)           | 2
            """)
    void selectingHeadersMatchByWhatTheyMean(String name, String first, String second, int loads) {
        for (CacheRig each : List.of(
                rig.answers(200, FRESH, "Vary: " + name),
                CacheRig.caching("vary: [" + name + "]").answers(200, FRESH))) {
            each.get("/a", name + ": " + first);
            each.get("/a", name + ": " + second);
            assertThat(each.sent).hasSize(loads);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            bytes=0-1  |        | 206 | 01         | bytes 0-1/10
            bytes=8-   |        | 206 | 89         | bytes 8-9/10
            bytes=-3   |        | 206 | 789        | bytes 7-9/10
            bytes=-30  |        | 206 | 0123456789 | bytes 0-9/10
            bytes=9-99 | "a"    | 206 | 9          | bytes 9-9/10
            bytes=10-  |        | 416 | ''         | bytes */10
            bytes=0-1  | "b"    | 200 | 0123456789 |
            bytes=0-1  | W/"a"  | 200 | 0123456789 |
            """)
    void aRangeIsCutFromAStoredAnswer(String range, String ifRange, int status, String body, String contentRange) {
        rig.script(call -> call.reply(200, "0123456789", FRESH, "ETag: \"a\"")).get("/a");
        CacheRig.Received part =
                rig.get("/a", "Range: " + range, ifRange == null ? "Other: x" : "If-Range: " + ifRange);
        assertThat(Arrays.asList(part.status(), part.text(), part.header("Content-Range")))
                .containsExactly(status, body, contentRange);
        assertThat(rig.get("/a").text()).isEqualTo("0123456789");
        assertThat(rig.sent).hasSize(1);
    }

    @Test
    void aRangeThatNoCopyServesGoesToTheOriginAndARefreshAsksForTheWhole() {
        rig.answers(206, FRESH).get("/a", "Range: bytes=0-1");
        assertThat(rig.last().header("Range")).isEqualTo("bytes=0-1");
        rig.answers(200, "Cache-Control: max-age=1, stale-while-revalidate=60").get("/a");
        assertThat(rig.get("/a", "Range: bytes=0-0,1-1").cacheStatus()).isEqualTo("sluice; fwd=bypass");
        rig.pass(2000);
        assertThat(rig.get("/a", "Range: bytes=0-0").status()).isEqualTo(206);
        assertThat(rig.sent).hasSize(4);
        assertThat(rig.last().header("Range")).isNull();
    }

    @Test
    void aHeadOfTheSameVersionFreshensTheStoredAnswer() {
        rig.answers(200, "Cache-Control: max-age=1", "ETag: \"a\"", "Kept: 1", "Changed: 1")
                .get("/a");
        rig.pass(2000);
        rig.script(call -> call.reply(200, "", FRESH, "ETag: \"a\"", "Changed: 2"))
                .call("HEAD", "/a");
        CacheRig.Received after = rig.get("/a");
        assertThat(List.of(after.text(), after.header("Kept"), after.header("Changed")))
                .containsExactly("v1", "1", "2");
        assertThat(rig.sent).hasSize(2);
    }

    @Test
    void aMalformedConditionIsIgnored() {
        rig.answers(200, FRESH).get("/a");
        assertThat(rig.get("/a", "If-Modified-Since: Thu, 18 Aug 2050 02:01:18 GMT")
                        .status())
                .isEqualTo(304);
        assertThat(rig.get("/a", "If-Modified-Since: Thu, 18 Aug 2050 02:01:18 KST")
                        .status())
                .isEqualTo(200);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            http://SHOP.test:80/api/items/7 | 2
            /api/other/../items/7           | 2
            ../items/7?q=a b#c              | 2
            //shop.test/api/items/7         | 2
            http://shop.test:81/api/items/7 | 1
            http://other.test/api/items/7   | 1
            mailto:a                        | 1
            """)
    void aWritePurgesWhatItsLocationNamesOnTheSameOrigin(String location, int loads) {
        rig.answers(200, FRESH).get("/items/7");
        rig.answers(201, "Location: " + location).call("POST", "/orders/1");
        rig.get("/items/7");
        assertThat(rig.sent).hasSize(loads + 1);
    }

    private static int loadsOfTwoReads(CacheRig rig) {
        rig.get("/a");
        rig.get("/a");
        return rig.sent.size();
    }
}
