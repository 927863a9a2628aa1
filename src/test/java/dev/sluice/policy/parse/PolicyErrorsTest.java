package dev.sluice.policy.parse;

import static dev.sluice.policy.parse.SamplePolicies.errors;
import static dev.sluice.policy.parse.SamplePolicies.withUpstream;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.policy.yaml.PolicyException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PolicyErrorsTest {

    @Test
    void givesEveryErrorAtOnceInTheOrderOfTheFile() {
        assertThat(errors("""
                upstreams:
                  pg:
                    ulr: https://pg.example
                    timeout: 5
                    limts: [5/s]
                    timeout: 5s
                  other: {}
                """).lines())
                .containsExactly(
                        "sluice.yaml:3: upstreams.pg.ulr: unknown key; did you mean 'url'?",
                        "sluice.yaml:4: upstreams.pg.timeout: '5': expected a duration such as 250ms, 5s, 4min, 1h or 1d",
                        "sluice.yaml:5: upstreams.pg.limts: unknown key; did you mean 'limits'?",
                        "sluice.yaml:6: upstreams.pg.timeout: repeated key, first given on line 4",
                        "sluice.yaml:7: upstreams.other: 'url' is missing");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            maxWait: 1s                                                  | did you mean 'max-wait'?
            rate_limits: [1/s]                                           | did you mean 'limits'?
            limits:                                                      | has no value
            limits: [0/s]                                                | at least one call
            limits: [0.5/s]                                              | 1/2s
            limits: [1000000001/s]                                       | at most 1000000000
            limits: [5/0s]                                               | a window from 1ms
            limits: [5/month]                                            | needs 'window: fixed'
            limits: [{rate: 5/day, zone: UTC}]                           | only a limit with 'window: fixed'
            limits: [{rate: 5/day, window: fixed, zone: Seoul}]          | a time zone
            limits: [{rate: 5/s, per: Merchant-Id}]                      | header:NAME
            limits: [{rate: 5/s, per: "json:id"}]                        | a JSON pointer
            limits: [{rate: 5/s, per: "header:Sluice-Token"}]            | is not passed on
            limits: [{rate: 5/s, per: "path:id"}]                        | unknown path variable
            limits: [${RATE}]                                            | put quotes around
            reserve: 20                                                  | a percentage
            max-body: 2GiB                                               | at most 1GiB
            timeout: 0                                                   | from 1ms
            retries: -1                                                  | from 0 to 10
            headers: {Connection: close}                                 | is not passed on
            headers: {"A b": c}                                          | a header name
            headers: {A: "b\\r\\nC: d"}                                  | one line of printable ASCII
            headers: {A: b, a: c}                                        | repeated header
            headers: {A: "${SLUICE_TEST_UNSET}"}                         | SLUICE_TEST_UNSET is not set
            headers: {A: "${B:-c}"}                                      | ${NAME} or ${file:PATH}
            tls: {ca: no-such.pem}                                       | does not exist
            pause-on: [{for: 1s}]                                        | would match every answer
            pause-on: [{status: 429, scope: key}]                        | route
            limits-of: pg                                                | must name another upstream
            limits-of: nobody                                            | unknown upstream
            limits: [{rate: 5/s, cost: 6}]                               | its cost is more than the limit
            headroom: {capacity: 5/s, load: {}}                          | one of 'postgres' and 'prometheus'
            oauth: {url: "http://a", client-id: a}                       | 'client-secret' is missing
            oauth: {url: "http://a", json: {}, token: access_token}      | a JSON pointer
            oauth: {url: "http://a", json: {}, header: "X-Token: fixed"} | {token}
            oauth: {url: "http://a", form: {}, scope: read}              | put it there
            routes: [{match: PSOT /a}]                                   | did you mean 'POST'?
            routes: [{match: GET a}]                                     | starts with /
            routes: [{match: "https://pg.example/a"}]                    | starts with /
            routes: [{match: /a/**/b}]                                   | only end the path
            routes: [{match: /a/../b}]                                   | dot segment
            routes: [{match: "/a?b=1"}]                                  | not the query
            routes: [{match: "/a/:id"}]                                  | as {name}
            routes: [{match: "/{id}.json"}]                              | a whole {name}
            routes: [{match: "/{a}/{a}"}]                                | the same name
            routes: [{match: get  /a}, {match: GET /a}]                  | the same name or match
            routes: [{match: /a, name: unmatched}]                       | this name is kept
            routes: [{match: "/{batch}", one-at-a-time: "b-{bacth}"}]    | did you mean 'batch'?
            routes: [{match: /a, cost: 6, limits: [5/s]}]                | its cost is more than the limit on line 4
            routes: [{match: /a, cache: on, idempotency: on}]            | cannot go with 'idempotency'
            routes: [{match: GET /a, write-through: true}]               | PUT
            routes: [{match: /a, idempotency: {release-on: [200]}}]      | from 300 to 599
            """)
    void namesTheLineAndTheCause(String line, String cause) {
        assertThat(errors(withUpstream(line)))
                .startsWith("sluice.yaml:4: ")
                .contains(cause)
                .hasLineCount(1);
    }

    @Test
    void refusesACostThatTheReserveLeavesNoRoomFor() {
        String lines = "limits: [10/s]\nreserve: 30%%\nroutes: [{match: /a, cost: %d, priority: %s}]";

        assertThat(errors(withUpstream(lines.formatted(8, "low"))))
                .contains(":6: ", "'reserve' leaves of the limit on line 4");
        assertThat(SamplePolicies.upstream(lines.formatted(7, "low")).routes()).hasSize(1);
        assertThat(SamplePolicies.upstream(lines.formatted(10, "high")).routes())
                .hasSize(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            ``                                                       | the file is empty
            `# nothing yet`                                          | the file is empty
            upstreams: {}                                            | at least one upstream
            version: 2                                               | one of 1
            callers: {}                                              | at least one caller
            upstreams: {.sluice: {url: "http://a"}}                  | starts with neither
            upstreams: {"a}b": {url: "http://a"}}                    | a name is up to 64
            upstreams: {a: {url: pg.example}}                        | http:// or https://
            upstreams: {a: {url: "http://a?b"}}                      | cannot have a query
            upstreams: {a: {url: "http://a", tls: {}}}               | https://
            {callers: {c: {token: t, upstreams: gp}}, upstreams: {pg: {url: "http://a"}}} | did you mean 'pg'?
            callers: {a: {token: t}, b: {token: t}}                  | the same token
            """)
    void refusesAWholeFile(String yaml, String cause) {
        assertThat(errors(yaml)).contains(cause);
    }

    @Test
    void namesWhatAnEditorHides() {
        assertThat(errors("upstreams:\n\tpg: {}")).contains(":2: ", "a tab");
        assertThat(errors("upstreams:\n\u00a0\u00a0pg: {}")).contains(":2: ", "non-breaking");
        assertThat(errors(withUpstream("retries:\u00a02"))).contains(":4: ", "non-breaking");
        assertThat(errors("```yaml\n" + withUpstream("") + "```")).contains(":1: ", "Markdown fence");
        assertThat(errors("upstreams:\n  pg: \u0001")).contains(":2: ", "U+0001");
        assertThat(errors(withUpstream("") + "---\nversion: 1")).contains("a second document");
        assertThat(errors(withUpstream("pause-on:\n  - header: Left: 0"))).contains(":5: ", "put quotes around");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "callers: {a: {token:hunter2}}",
                "callers: {a: hunter2}",
                "callers: {a: {token: *hunter2}}",
                "callers: {a: {token: !hunter2 }}",
                "callers: {a: {token: !!hunter2 x}}",
                "callers: {a: {token: \"hunter2}}",
                "callers: {a: {token: \"\\uhunter2\"}}",
                "callers: {a: {token: '${hunter2'}}",
                "callers: {a: {token: hunter2é}}",
                "upstreams: {a: {url: 'http://me:hunter2@a'}}",
                "upstreams: {a: {url: 'http://a/ hunter2'}}",
                "upstreams: {a: {headers: {Authorization Basic hunter2}}}",
                "upstreams: {a: {tls: {key: hunter2}}}",
                "upstreams: {a: {headroom: {load: 'postgres://me:hunter2@a'}}}",
                "upstreams: {a: {headroom: {load: {postgres: 'mysql://me:hunter2@a'}}}}"
            })
    void neverShowsASecret(String yaml) {
        assertThat(errors(yaml)).doesNotContain("hunt");
    }

    @Test
    void stopsAliasBombsAndDeepNesting() {
        StringBuilder bomb = new StringBuilder("a0: &a0 {x: y}\n");
        for (int i = 1; i < 12; i++) {
            bomb.append("a%d: &a%d {<<: [%s]}\n".formatted(i, i, ("*a" + (i - 1) + ",").repeat(20)));
        }

        assertThat(errors(bomb + "upstreams: *a11")).contains("too large once its aliases");
        assertThat(errors("upstreams: &self {<<: *self}")).contains("merges itself");
        assertThat(errors("upstreams: " + "[".repeat(100_000))).contains("nested too deeply");
    }

    @Test
    void stopsAtAHundredErrors() {
        String keys = IntStream.range(0, 5000).mapToObj(i -> "k" + i + ": 1\n").collect(Collectors.joining());

        assertThat(errors(keys)).hasLineCount(101).endsWith("stopped after 100 errors");
    }

    @Test
    void aDamagedFileIsReadOrRefusedButNeverCrashes() throws IOException {
        String whole = Files.readString(Path.of("examples/github.yaml")).replace("${", "");
        String noise = ":-[]{}&*!|>'\"%#,?$\\\t\n 0/";
        Random random = new Random(1);
        for (int round = 0; round < 2000; round++) {
            StringBuilder text = new StringBuilder(whole);
            for (int edit = 0; edit < 3; edit++) {
                int at = random.nextInt(text.length());
                text.replace(at, at + random.nextInt(3), String.valueOf(noise.charAt(random.nextInt(noise.length()))));
            }
            try {
                assertThat(PolicyReader.parse(text.toString()).upstreams()).isNotEmpty();
            } catch (PolicyException e) {
                assertThat(e.getMessage().lines()).allMatch(line -> line.matches("sluice\\.yaml:\\d+: .+"));
            }
        }
    }
}
