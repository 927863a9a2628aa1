package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.Partner;
import io.vertx.core.buffer.Buffer;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Charsets and time zones, which every JVM has and a native image has only if it was built with them. */
class RegionalIT {
    private static Partner partner;
    private static Gateway gateway;

    @BeforeAll
    static void start() {
        partner = new Partner(call -> call.response()
                .setStatusCode(403)
                .putHeader("Content-Type", "text/plain; charset=EUC-KR")
                .end(Buffer.buffer("접속이 차단되었습니다", "EUC-KR")));
        gateway = new Gateway("""
                upstreams:
                  bank:
                    url: %s
                    pause-on: [{status: 403, body: 차단, for: 30min}]
                  daily:
                    url: %1$s
                    max-wait: 0
                    limits: [{rate: 1/day, window: fixed, zone: Asia/Kathmandu}]
                """.formatted(partner.url())).start();
    }

    @AfterAll
    static void stop() {
        gateway.close();
        partner.close();
    }

    @Test
    void findsAPauseRulesTextInALegacyCharset() {
        assertThat(gateway.get("/bank/").status()).isEqualTo(403);

        Await.until(
                "the upstream is paused", () -> gateway.get("/bank/").verdict().equals("429 upstream-paused not-sent"));
    }

    @Test
    void aDailyQuotaEndsAtMidnightInItsZone() {
        Await.until("the quota is spent", () -> gateway.get("/daily/").status() == 429);

        Http.Reply refused = gateway.get("/daily/");

        // Kathmandu is 5:45 ahead of UTC, so no other zone's midnight is within minutes of its own.
        ZonedDateTime due = ZonedDateTime.now(ZoneId.of("Asia/Kathmandu"))
                .plusSeconds(Long.parseLong(refused.header("Retry-After")));
        assertThat(due.plusMinutes(2).toLocalTime().toSecondOfDay()).isLessThan(4 * 60);
    }
}
