package dev.sluice.cache.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.cache.CacheRig;
import dev.sluice.cache.http.AnswerHead;
import dev.sluice.cache.http.CacheEntry;
import io.vertx.core.buffer.Buffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CacheItemFormatTest {
    private static final CacheKey KEY = new CacheKey("shop", "scope", "/a", "");
    private static final PurgeVersion VERSION = new PurgeVersion(0, 0, 0);
    /** Version, kind, time held, initial age, load time, jitter, status; the reason and one header; the body. */
    private static final String V1 =
            "01" + "01" + "0000000000000005" + "00000000000003e8" + "0000000000000007" + "3fe0000000000000" + "00c8"
                    + "00000003" + "000000024f4b" + "0000000441676573" + "00000001e9" + "00000002" + "6869";

    @Test
    void theFirstVersionIsWrittenAndRead() {
        assertThat(HexFormat.of().formatHex(CacheItemFormat.write(copy("hi"), 5).getBytes()))
                .isEqualTo(V1);
        LocalEntry read = (LocalEntry) read(HexFormat.of().parseHex(V1));
        assertThat(read.entry.body()).hasToString("hi");
        assertThat(read.entry.head().headers().get("Ages")).isEqualTo("é");
        assertThat(read.age(0)).isEqualTo(1005);
        assertThat(read(HexFormat.of().parseHex("0100000000010000000161")))
                .isEqualTo(new CacheItem.Variants(List.of("a")));
    }

    @Test
    void keysAndPurgeTagsKeepTheirStoredNames() {
        assertThat(CacheScripts.entryKey(KEY)).isEqualTo("sluice:v1:{shop}:cache:entry:8EEttsjNH94mvji-89C1aVMR");
        assertThat(List.of(PurgeTags.all("shop"), PurgeTags.path("shop", "/A/?b"), PurgeTags.tag("shop", "t")))
                .containsExactly("mxJZULRjaR9ft92tB-QGM8Vs", "HDjZTuuvI5yVx2s3s8KlmOXA", "1P0meG4wPe128WucZQaVtw3x");
    }

    @Test
    void aLargeBodyIsCompressed() {
        String body = "{\"name\": \"tea\"}".repeat(1000);
        byte[] bytes = CacheItemFormat.write(copy(body), 0).getBytes();
        assertThat(bytes.length).isLessThan(500);
        assertThat(((LocalEntry) read(bytes)).entry.body()).hasToString(body);
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 5000})
    void whatCannotBeReadIsAMiss(int length) {
        byte[] bytes = CacheItemFormat.write(copy("x".repeat(length)), 0).getBytes();
        for (int cut = 0; cut < bytes.length; cut++) {
            assertThat(read(Arrays.copyOf(bytes, cut))).isNull();
        }
        bytes[0] = 2;
        assertThat(read(bytes)).isNull();
    }

    private static LocalEntry copy(String body) {
        AnswerHead head = new AnswerHead(200, "OK", CacheRig.headers("Ages: é"));
        return new LocalEntry(
                KEY, new CacheEntry(head, Buffer.buffer(body), 1000, 7, 0.5, List.of()), 0, VERSION, VERSION);
    }

    private static CacheItem read(byte[] bytes) {
        return CacheItemFormat.read(
                bytes, List.of(), (entry, resident) -> new LocalEntry(KEY, entry, -resident, VERSION, VERSION));
    }
}
