package dev.sluice.headroom.probe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.core.Coordinator;
import dev.sluice.policy.model.HeadroomSettings;
import dev.sluice.policy.model.Secret;
import dev.sluice.testing.Await;
import dev.sluice.testing.Loops;
import dev.sluice.testing.PostgresServer;
import dev.sluice.testing.Relay;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class PostgresProbeTest {
    @AutoClose
    private static final PostgresServer POSTGRES = new PostgresServer();

    private final Coordinator loop = new Coordinator(Loops.VERTX);
    private LoadProbe probe;

    @AfterEach
    void closeProbe() {
        loop.execute(probe::close);
        Await.until("no probe is connected", () -> connections().equals("0"));
    }

    @Test
    void readsPgbenchsRateOverOneConnection() throws IOException {
        open(POSTGRES.url("monitor"));
        Process bench = POSTGRES.bench(300, 70);
        try {
            Await.until("the rate is about 300", () -> Math.abs(total() - 300) < 45);
            assertThat(connections()).isEqualTo("1");
        } finally {
            bench.destroy();
        }
        Await.until("the rate has fallen", () -> total() < 100);
    }

    @Test
    void countsEveryStatementOfATransactionWhereTheExtensionIs() {
        POSTGRES.sql("CREATE EXTENSION pg_stat_statements");
        try {
            open(POSTGRES.url("monitor"));
            Await.until("one transaction of 2,000 queries reads as hundreds a second", () -> {
                POSTGRES.sql("SELECT 1;".repeat(2000));
                return total() > 500;
            });
            assertThat(probe.countsOnlyTransactions()).isFalse();
        } finally {
            POSTGRES.sql("DROP EXTENSION pg_stat_statements");
        }
    }

    @Test
    void withoutTheExtensionSaysSoOrScalesTransactions() {
        open(POSTGRES.url("monitor"));
        read();
        assertThat(probe.countsOnlyTransactions()).isTrue();
        closeProbe();
        open(POSTGRES.url("monitor"), 1_000_000.0);
        Await.until("its own transactions count a million times", () -> total() > 100_000);
        assertThat(probe.countsOnlyTransactions()).isFalse();
    }

    @Test
    void failsWhileTheServerIsDownAndComesBack() {
        open(POSTGRES.url("monitor"));
        read();
        POSTGRES.stop();
        try {
            assertThatThrownBy(this::read).isInstanceOf(LoadProbe.Failure.class);
            assertThatThrownBy(this::read).hasMessage("PostgreSQL cannot be reached.");
        } finally {
            POSTGRES.start();
        }
        assertThat(read()).isNull();
    }

    @Test
    void givesUpOnAServerThatHangsAndLeavesNoConnection() {
        try (Relay relay = new Relay(POSTGRES.port())) {
            open(POSTGRES.url("monitor").replace(":" + POSTGRES.port(), ":" + relay.port()));
            read();
            relay.hold();
            assertThatThrownBy(this::read).hasMessage("PostgreSQL did not answer in time.");
            Await.until("it has hung up", () -> connections().equals("0"));
        }
    }

    @Test
    void namesTheCauseAndNeverThePassword() {
        open(POSTGRES.url("monitor").replace("word", "wrong"));
        assertThatThrownBy(this::read)
                .hasMessage("PostgreSQL said: password authentication failed for user \"monitor\".");
        open(POSTGRES.url("monitor").replace("%40", "@"));
        assertThatThrownBy(this::read).hasMessageContaining("Percent-encode").hasMessageNotContaining("word@");
    }

    @Test
    void usesTlsAsLibpqDoes() {
        Path root = POSTGRES.secure();
        String url = POSTGRES.url("monitor");
        for (String good : List.of(
                url,
                url + "?sslmode=require",
                url + "?sslmode=verify-ca&sslrootcert=" + root,
                url.replace("127.0.0.1", "localhost") + "?sslmode=verify-full&sslrootcert=" + root)) {
            open(good);
            assertThatCode(this::read).as(good).doesNotThrowAnyException();
            assertThat(
                            POSTGRES.sql(
                                    "SELECT bool_and(ssl) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE usename = 'monitor'"))
                    .isEqualTo("t");
            closeProbe();
        }
        open(url + "?sslmode=verify-full&sslrootcert=" + root);
        assertThatThrownBy(this::read).hasMessageContaining("TLS");
    }

    private void open(String url) {
        open(url, null);
    }

    private void open(String url, Double queriesPerTransaction) {
        probe = new PostgresProbe(
                Loops.VERTX, loop, new HeadroomSettings.Postgres(new Secret(url), queriesPerTransaction), () -> 0);
    }

    private LoadProbe.Reading read() {
        return Await.result(loop.submit(probe::read));
    }

    private double total() {
        LoadProbe.Reading reading = read();
        return reading == null ? Double.NaN : reading.total();
    }

    private static String connections() {
        return POSTGRES.sql("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'sluice'");
    }
}
