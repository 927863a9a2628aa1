package dev.sluice.headroom.probe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.core.Coordinator;
import dev.sluice.policy.model.HeadroomSettings;
import dev.sluice.policy.model.Secret;
import dev.sluice.testing.Await;
import dev.sluice.testing.Http;
import dev.sluice.testing.Loops;
import dev.sluice.testing.Partner;
import dev.sluice.testing.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PrometheusProbeTest {
    private static final int PORT = Ports.free();
    private static final String URL = "http://127.0.0.1:" + PORT;

    /** Two databases, which do 600 and 250 queries a second. */
    @AutoClose
    private static final Partner EXPORTER = new Partner(call -> call.response()
            .putHeader("Content-Type", "text/plain; version=0.0.4")
            .end("queries_total{db=\"a\"} " + call.at() * 0.6 + "\nqueries_total{db=\"b\"} " + call.at() * 0.25
                    + "\n"));

    private static Process prometheus;

    private final Coordinator loop = new Coordinator(Loops.VERTX);

    @BeforeAll
    static void start(@TempDir Path folder) throws IOException {
        Files.writeString(folder.resolve("prometheus.yml"), """
                scrape_configs:
                  - job_name: db
                    scrape_interval: 500ms
                    static_configs: [{targets: ['127.0.0.1:%d']}]
                """.formatted(EXPORTER.port()));
        prometheus = new ProcessBuilder(
                        "prometheus",
                        "--config.file=prometheus.yml",
                        "--storage.tsdb.path=data",
                        "--web.listen-address=127.0.0.1:" + PORT)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("log").toFile())
                .start();
        Await.until(
                "Prometheus is ready",
                () -> new Http(PORT, "GET", "/-/ready").send().status() == 200);
    }

    @AfterAll
    static void stop() {
        prometheus.destroyForcibly().onExit().join();
    }

    @ParameterizedTest
    @ValueSource(strings = {"sum(rate(queries_total{db=~\"a|b\"}[3s])) + 0", "rate(queries_total[3s])", "850"})
    void readsASumSeveralSeriesOrANumber(String query) {
        Await.until("the rate is about 850", () -> Math.abs(read(URL, query) - 850) < 40);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/", "/api/v1/query", "?timeout=2s"})
    void takesTheUrlAsPeopleWriteIt(String rest) {
        assertThat(read(URL + rest, "vector(7)")).isEqualTo(7);
    }

    @ParameterizedTest
    @CsvSource({
        "absent_total,no series",
        "vector(0) / 0,NaN",
        "vector(-1),negative",
        "vector(1) / 0,not finite",
        "up[1m],instant vector",
        "sum(,Check the query"
    })
    void aQueryWithoutAUsableValueFails(String query, String cause) {
        assertThatThrownBy(() -> read(URL, query))
                .isInstanceOf(LoadProbe.Failure.class)
                .hasMessageContaining(cause);
    }

    @Test
    void aServerThatIsAwayHangsOrIsNoPrometheusFails() {
        assertThatThrownBy(() -> read("http://127.0.0.1:" + Ports.free(), "1"))
                .hasMessageContaining("cannot be reached");
        try (Partner other =
                new Partner(call -> call.response().setChunked(true).write("{"))) {
            assertThatThrownBy(() -> read(other.url(), "1")).hasMessageContaining("in time");
            other.answer(call -> call.reply(200, "<html>"));
            assertThatThrownBy(() -> read(other.url().replace("//", "//me:s%40fe@"), "1"))
                    .hasMessageContaining("query API");
            assertThat(other.last().header("Authorization")).isEqualTo("Basic bWU6c0BmZQ==");
            other.answer(call -> call.reply(200, " ".repeat(2 << 20)));
            assertThatThrownBy(() -> read(other.url(), "1")).hasMessageContaining("1 MiB");
        }
    }

    private double read(String url, String query) {
        return Await.result(loop.submit(() -> {
                    LoadProbe probe = new PrometheusProbe(
                            Loops.VERTX, loop, new HeadroomSettings.Prometheus(new Secret(url), query), () -> 0);
                    return probe.read().onComplete(ignored -> probe.close());
                }))
                .total();
    }
}
