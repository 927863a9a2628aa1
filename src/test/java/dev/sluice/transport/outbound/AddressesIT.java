package dev.sluice.transport.outbound;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.Ports;
import dev.sluice.testing.RawPartner;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** A partner's name, and the addresses behind it. */
class AddressesIT {
    @Test
    void followsTheNameAndTriesEachAddress() throws IOException {
        try (NameServer names = new NameServer();
                RawPartner old = new RawPartner("127.0.0.2", Ports.free());
                RawPartner moved = new RawPartner("127.0.0.3", old.port());
                Gateway gateway = new Gateway("""
                                upstreams:
                                  pg:
                                    url: http://partner.test:%d
                                    retries: 0
                                    breaker: off
                                """.formatted(old.port()))
                        .env("QUARKUS_VERTX_RESOLVER_SERVERS", names.address())
                        .start()) {
            old.answer("HTTP/1.1 200 OK\nContent-Length: 3\n\nold");
            moved.answerAndClose("HTTP/1.1 200 OK\nConnection: close\nContent-Length: 3\n\nnew");

            Http.Reply nameless = gateway.post("/pg/x", "");
            assertThat(nameless.verdict()).isEqualTo("502 upstream-unreachable not-sent");
            assertThat(nameless.text()).contains("could not be resolved");

            names.point(4, 5, 2);
            assertThat(gateway.post("/pg/x", "").text()).isEqualTo("old");

            // The old address goes on answering, and the connection to it is never idle.
            names.point(3);
            Await.until("calls reach the new address", () -> {
                Http.Reply reply = gateway.post("/pg/x", "");
                assertThat(reply.verdict()).isEqualTo("200");
                return reply.text().equals("new");
            });
        }
    }
}
