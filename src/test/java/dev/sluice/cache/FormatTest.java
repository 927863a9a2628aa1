package dev.sluice.cache;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.buffer.Buffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FormatTest {
    private static final Key KEY = new Key("shop", "scope", "/a", "");
    private static final Ticket TICKET = new Ticket(0, 0, 0);
    /** Version, kind, resident, initial age, load time, luck, status; the reason and one header; the body. */
    private static final String V1 =
            "01" + "01" + "0000000000000005" + "00000000000003e8" + "0000000000000007" + "3fe0000000000000" + "00c8"
                    + "00000003" + "000000024f4b" + "0000000441676573" + "00000001e9" + "00000002" + "6869";

    @Test
    void theFirstVersionIsWrittenAndRead() {
        assertThat(HexFormat.of().formatHex(Format.write(copy("hi"), 5).getBytes()))
                .isEqualTo(V1);
        Copy read = (Copy) read(HexFormat.of().parseHex(V1));
        assertThat(read.entry.body()).hasToString("hi");
        assertThat(read.entry.head().headers().get("Ages")).isEqualTo("é");
        assertThat(read.age(0)).isEqualTo(1005);
        assertThat(read(HexFormat.of().parseHex("0100000000010000000161"))).isEqualTo(new Item.Variants(List.of("a")));
    }

    @Test
    void keysAndMarksKeepTheirNames() {
        assertThat(Scripts.entryKey(KEY)).isEqualTo("sluice:v1:{shop}:cache:entry:8EEttsjNH94mvji-89C1aVMR");
        assertThat(List.of(Marks.all("shop"), Marks.path("shop", "/A/?b"), Marks.tag("shop", "t")))
                .containsExactly("mxJZULRjaR9ft92tB-QGM8Vs", "HDjZTuuvI5yVx2s3s8KlmOXA", "1P0meG4wPe128WucZQaVtw3x");
    }

    @Test
    void aLargeBodyIsCompressed() {
        String body = "{\"name\": \"tea\"}".repeat(1000);
        byte[] bytes = Format.write(copy(body), 0).getBytes();
        assertThat(bytes.length).isLessThan(500);
        assertThat(((Copy) read(bytes)).entry.body()).hasToString(body);
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 5000})
    void whatCannotBeReadIsAMiss(int length) {
        byte[] bytes = Format.write(copy("x".repeat(length)), 0).getBytes();
        for (int cut = 0; cut < bytes.length; cut++) {
            assertThat(read(Arrays.copyOf(bytes, cut))).isNull();
        }
        bytes[0] = 2;
        assertThat(read(bytes)).isNull();
    }

    private static Copy copy(String body) {
        Head head = new Head(200, "OK", CacheRig.headers("Ages: é"));
        return new Copy(KEY, new Entry(head, Buffer.buffer(body), 1000, 7, 0.5, List.of()), 0, TICKET, TICKET);
    }

    private static Item read(byte[] bytes) {
        return Format.read(bytes, List.of(), (entry, resident) -> new Copy(KEY, entry, -resident, TICKET, TICKET));
    }
}
