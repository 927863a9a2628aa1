package dev.sluice.examples;

import static dev.sluice.examples.RunningExample.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Partner;
import io.vertx.core.json.JsonObject;
import java.time.Instant;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code examples/github.yaml} with Octokit. */
class GitHubExampleIT {
    @AutoClose
    private static final RunningExample GITHUB =
            new RunningExample("github.yaml", "github", GitHubExampleIT::answer).start();

    private final NodeSdk octokit = new NodeSdk("octokit", GITHUB.gateway);

    @BeforeEach
    void forget() {
        GITHUB.partner.forget();
    }

    @Test
    void aWriteSucceeds() {
        assertThat(octokit.run("create").getString("result")).isEqualTo("Release");
        GITHUB.assertEveryCallCameThroughSluice();
    }

    @Test
    void aRefusalIsTheSdksOwnError() {
        JsonObject failure = GITHUB.whilePaused(() -> octokit.run("create"));

        assertThat(failure.getString("error")).isEqualTo("RequestError");
        assertThat(failure.getString("message")).contains(GITHUB.pausedMessage());
    }

    @Test
    void theSdksRetryDoesNotWriteTwice() {
        GITHUB.failOnce(Partner.Seen::drop);

        assertThat(octokit.run("create").getString("error")).isEqualTo("RequestError");
        assertThat(GITHUB.gateway.metric("sluice_refusals_total", "error=\"outcome-unknown\""))
                .isOne();
        assertThat(GITHUB.partner.calls()).hasSize(1);
    }

    @Test
    void pagingStaysInsideSluiceAndPrivateAnswersAreCached() {
        assertThat(octokit.run("list").getJsonArray("result")).containsExactly("first", "second");
        assertThat(octokit.run("list").getJsonArray("result")).containsExactly("first", "second");

        assertThat(GITHUB.partner.calls()).hasSize(2);
        GITHUB.assertEveryCallCameThroughSluice();
    }

    @ParameterizedTest
    @CsvSource({"search, /search/issues", "code_search, /search/code"})
    void aSpentSearchAllowancePausesOnlyThatSearch(String resource, String path) {
        GITHUB.failOnce(call -> {
            call.response()
                    .putHeader("x-ratelimit-resource", resource)
                    .putHeader("x-ratelimit-remaining", "0")
                    .putHeader(
                            "x-ratelimit-reset",
                            "" + Instant.now().plusSeconds(600).getEpochSecond());
            json(call, 403, "{\"message\": \"API rate limit exceeded\"}");
        });
        GITHUB.request("GET", path + "?q=a").send();

        assertThat(GITHUB.request("GET", path + "?q=b").send().verdict()).isEqualTo("429 upstream-paused not-sent");
        assertThat(GITHUB.request("GET", "/user").send().verdict()).isEqualTo("200");
    }

    private static void answer(Partner.Seen call) {
        if (call.method().equals("POST")) {
            json(call, 201, call.body().toString());
            return;
        }
        boolean first = !call.target().endsWith("page=2");
        call.response()
                .putHeader("Cache-Control", "private, max-age=60, s-maxage=60")
                .putHeader("Vary", "Accept, Authorization");
        if (first) {
            call.response()
                    .putHeader(
                            "Link", "<http://" + call.header("Host") + "/repositories/7/issues?page=2>; rel=\"next\"");
        }
        json(call, 200, "[{\"title\": \"" + (first ? "first" : "second") + "\"}]");
    }
}
