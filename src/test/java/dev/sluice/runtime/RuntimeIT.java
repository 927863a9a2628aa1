package dev.sluice.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.Partner;
import io.vertx.core.Future;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What must hold whichever policy a call arrived under, and whether or not its caller stays. */
class RuntimeIT {
    @Test
    void callersThatHangUpKeepTheirPlacesUntilThePartnerAnswers() {
        try (Partner partner = new Partner(call -> {});
                Gateway gateway = new Gateway(policy(partner, "concurrency: 2, max-wait: 0")).start()) {
            List<Http> impatient =
                    List.of(gateway.request("POST", "/pg/report"), gateway.request("POST", "/pg/report"));
            List<Future<Http.Reply>> replies =
                    impatient.stream().map(Http::start).toList();
            Await.until("the partner has both", () -> partner.calls().size() == 2);
            impatient.forEach(Http::leave);
            assertThat(Http.tally(Http.all(replies))).containsExactly(entry("0", 2L));
            assertThat(gateway.post("/pg/report", "").verdict()).isEqualTo("429 rate-limited not-sent");

            partner.answer(call -> call.reply(200, "ok"));
            partner.calls().forEach(call -> call.reply(200, "late"));
            Await.until(
                    "the places are free", () -> gateway.post("/pg/report", "").status() == 200);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "limits: [2/min], routes: [{match: 'POST /batch/{id}', one-at-a-time: batch, max-wait: 30s}]",
                "routes: [{match: 'POST /batch/{merchant}', limits: [{rate: 2/min, per: 'path:merchant'}]}]"
            })
    void callsThatWaitedForALockObeyALimitThatWasAddedMeanwhile(String limited) {
        try (Partner partner = new Partner(call -> {});
                Gateway gateway = new Gateway(policy(
                                partner, "routes: [{match: 'POST /batch/{id}', one-at-a-time: batch, max-wait: 30s}]"))
                        .start()) {
            List<Future<Http.Reply>> calls = IntStream.range(0, 12)
                    .mapToObj(i -> gateway.request("POST", "/pg/batch/7").start())
                    .toList();
            Await.until(
                    "eleven wait",
                    () -> gateway.status()
                                    .getJsonObject("upstreams")
                                    .getJsonObject("pg")
                                    .getInteger("waiting-for-key-or-lock")
                            == 11);
            Await.until("one is at the partner", () -> partner.calls().size() == 1);
            gateway.reload(policy(partner, limited));

            partner.answer(call -> call.reply(200, "ok"));
            partner.last().reply(200, "ok");
            assertThat(Http.tally(Http.all(calls)))
                    .containsExactly(entry("200", 3L), entry("429 rate-limited not-sent", 9L));
        }
    }

    private static String policy(Partner partner, String keys) {
        return "upstreams: {pg: {url: '" + partner.url() + "', " + keys + "}}";
    }
}
