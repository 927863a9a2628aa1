package dev.sluice.idempotency.deferred;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.MultiMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PreferencesTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            respond-async                             | true  | 0
            RESPOND-ASYNC; x=1 , wait = "7"           | true  | 7000
            wait=3,wait=9,,respond-async              | true  | 3000
            respond-async, wait=soon                  | true  | 0
            respond-async, wait=99999999999999999999  | true  | 60000
            respond-asynchronously                    | false | 0
            note="a\\", respond-async"                | false | 0
            """)
    void readsWhatClientsWrite(String header, boolean respondAsync, long waitMillis) {
        assertThat(Preferences.of(MultiMap.caseInsensitiveMultiMap().add("prefer", header)))
                .extracting(Preferences::respondAsync, Preferences::waitMillis)
                .containsExactly(respondAsync, waitMillis);
    }
}
