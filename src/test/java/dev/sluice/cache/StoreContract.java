package dev.sluice.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.call.Coordinator;
import dev.sluice.testing.Await;
import io.vertx.core.buffer.Buffer;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What both stores must do. With Redis, {@link #reader} is another replica than {@link #writer}. */
abstract class StoreContract {
    static final Key KEY = new Key("shop", "scope", "/a", "");
    static final String TAG = Marks.tag("shop", "red");
    static final List<String> MARKS = List.of(Marks.all("shop"), Marks.path("shop", "/a"), TAG);

    /** One replica's store, with each call made on its context and waited for. */
    record Replica(Store store, Coordinator loop) {
        Store.Found find(Key key, Copy held, boolean lead) {
            return Await.result(loop.submit(() -> store.find(key, held, lead, loop.context())));
        }

        /** The body that a call would get after asking, or null. */
        String text(Key key) {
            Item item = find(key, null, false).item();
            if (item instanceof Copy held) {
                item = find(key, held, false).item();
            }
            return item instanceof Copy copy ? copy.entry.body().toString() : null;
        }

        Ticket begin() {
            return find(new Key("shop", "scope", "/absent", ""), null, false).ticket();
        }

        Copy save(Key key, String body, Ticket began, String... headers) {
            Entry entry =
                    new Entry(new Head(200, null, CacheRig.headers(headers)), Buffer.buffer(body), 0, 0, 0, MARKS);
            Copy copy = new Copy(key, entry, loop.millis(), began, began);
            Await.result(loop.submit(() -> store.save(KEY, copy, 600_000, loop.context())));
            return copy;
        }

        Copy save(String body) {
            return save(KEY, body, begin());
        }

        Store.Purged purge(String mark, Store.Watch watch) {
            return Await.result(loop.submit(() -> store.purge("shop", List.of(mark), watch, loop.context())));
        }

        Store.Purged purge(String mark) {
            return purge(mark, Store.Watch.NOTHING);
        }
    }

    Replica writer;
    Replica reader;

    @Test
    void aMissGetsTheTurn() {
        Store.Found found = reader.find(KEY, null, true);
        assertThat(found.item()).isNull();
        assertThat(found.turn()).isNotNull();
    }

    @Test
    void aSavedEntryIsFoundAndNoYounger() {
        Copy saved = writer.save(KEY, "x".repeat(5000), writer.begin(), "ETag: \"a\"");
        Copy found = (Copy) reader.find(KEY, null, false).item();
        assertThat(found.entry.body()).isEqualTo(saved.entry.body());
        assertThat(found.entry.head().headers().get("ETag")).isEqualTo("\"a\"");
        assertThat(found.entry.marks()).isEqualTo(MARKS);
        assertThat(found.age(reader.loop().millis())).isNotNegative();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2})
    void aPurgeOfAnyOfItsMarksEndsIt(int mark) {
        writer.save("old");
        writer.purge(Marks.tag("shop", "blue"));
        assertThat(reader.text(KEY)).isEqualTo("old");
        assertThat(writer.purge(MARKS.get(mark)).everywhere()).isTrue();
        assertThat(reader.text(KEY)).isNull();
        assertThat(writer.text(KEY)).isNull();
    }

    @Test
    void aLoadThatBeganBeforeAPurgeIsNotKept() {
        Ticket began = reader.begin();
        writer.purge(TAG);
        reader.save(KEY, "old", began);
        assertThat(reader.text(KEY)).isNull();
        assertThat(writer.text(KEY)).isNull();
        writer.save("new");
        Await.until("the new entry is found", () -> "new".equals(reader.text(KEY)));
    }

    @Test
    void aSlowLoadDoesNotReplaceALaterOne() {
        Ticket early = reader.begin();
        Await.until("time passes", () -> reader.loop().millis() > early.millis() + 1);
        writer.save("later");
        reader.save(KEY, "earlier", early);
        assertThat(reader.text(KEY)).isEqualTo("later");
    }

    @Test
    void aVariantIsFoundThroughItsPrimaryKey() {
        Key korean = KEY.varied(List.of("accept-language"), CacheRig.headers("Accept-Language: ko"));
        writer.save(korean, "ko", writer.begin(), "Vary: Accept-Language");
        Await.until(
                "the pointer is found",
                () -> new Item.Variants(List.of("accept-language"))
                        .equals(reader.find(KEY, null, false).item()));
        assertThat(reader.text(korean)).isEqualTo("ko");
    }

    @Test
    void aDroppedEntryIsGone() {
        writer.store().drop(writer.save("old"));
        assertThat(writer.text(KEY)).isNull();
        assertThat(reader.text(KEY)).isNull();
    }

    @Test
    void aPurgeTellsWhetherAnotherCameFirst() {
        assertThat(writer.purge(TAG, new Store.Watch(MARKS, writer.begin())).contested())
                .isFalse();
        Store.Watch watch = new Store.Watch(MARKS, writer.begin());
        reader.purge(TAG);
        assertThat(writer.purge(TAG, watch).contested()).isTrue();
    }
}
