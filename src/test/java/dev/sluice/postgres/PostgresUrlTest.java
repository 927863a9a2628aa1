package dev.sluice.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.vertx.pgclient.PgConnectOptions;
import io.vertx.pgclient.SslMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PostgresUrlTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            postgres://u:p@db/shop | u p db 5432 shop
            postgresql://u%40org:a+b%2F%23%25:$x@db_1.internal:6543/shop?pgbouncer=true | u@org a+b/#%:$x db_1.internal 6543 shop
            postgresql://u:p@[::1]:5433/ | u p ::1 5433 u
            postgresql://u:p@db/shop?sslmode=require&channel_binding=require&connect_timeout=5 | u p db 5432 shop
            jdbc:postgresql://db/shop?user=u&password=p%26q | u p&q db 5432 shop
            """)
    void readsWhatProvidersGive(String url, String parts) {
        PgConnectOptions options = PostgresUrl.parse(url + "\n");

        assertThat(String.join(
                        " ",
                        options.getUser(),
                        options.getPassword(),
                        options.getHost(),
                        "" + options.getPort(),
                        options.getDatabase()))
                .isEqualTo(parts);
        assertThat(options.getProperties()).containsOnlyKeys("client_encoding", "DateStyle", "application_name");
    }

    @ParameterizedTest
    @CsvSource({
        "x=y, PREFER, false",
        "sslmode=disable, DISABLE, false",
        "sslmode=require, REQUIRE, false",
        "sslmode=require&sslrootcert=ca.pem, REQUIRE, true",
        "sslmode=verify-full, REQUIRE, true",
        "sslrootcert=system, REQUIRE, true"
    })
    void verifiesTheServerWhenLibpqWould(String query, SslMode mode, boolean verifies) {
        PgConnectOptions options = PostgresUrl.parse("postgres://db/shop?" + query);

        assertThat(options.getSslMode()).isEqualTo(mode);
        assertThat(options.isTrustAll()).isEqualTo(!verifies);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "mysql://u:hunter2@db/x",
                "postgres://u:hunter2@a@db/x",
                "postgres://u:hunter2%zz@db/x",
                "postgres://u:hunter2@db:99999/x",
                "postgres://u:hunter2@a,b/x",
                "postgres://u:hunter2@db/x?sslmode=hunter2"
            })
    void aBadUrlIsRefusedWithoutBeingQuoted(String url) {
        assertThatThrownBy(() -> PostgresUrl.parse(url))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageStartingWith("expected")
                .hasMessageNotContaining("hunter2");
    }
}
