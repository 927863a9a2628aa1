package dev.sluice.cache.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.cache.CacheRig;
import dev.sluice.cache.http.AnswerHead;
import dev.sluice.cache.http.CacheEntry;
import dev.sluice.core.Coordinator;
import dev.sluice.testing.Await;
import io.vertx.core.buffer.Buffer;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What both stores must do. With Redis, {@link #reader} is another replica than {@link #writer}. */
abstract class CacheStoreContract {
    static final CacheKey KEY = new CacheKey("shop", "scope", "/a", "");
    static final String TAG = PurgeTags.tag("shop", "red");
    static final List<String> PURGE_TAGS = List.of(PurgeTags.all("shop"), PurgeTags.path("shop", "/a"), TAG);

    /** One replica's store, with each call made on its context and waited for. */
    record Replica(CacheStore store, Coordinator loop) {
        CacheStore.FindResult find(CacheKey key, LocalEntry held, boolean lead) {
            return Await.result(loop.submit(() -> store.find(key, held, lead, loop.context())));
        }

        /** The body that a call would get after asking, or null. */
        String text(CacheKey key) {
            CacheItem item = find(key, null, false).item();
            if (item instanceof LocalEntry held) {
                item = find(key, held, false).item();
            }
            return item instanceof LocalEntry copy ? copy.entry.body().toString() : null;
        }

        PurgeVersion begin() {
            return find(new CacheKey("shop", "scope", "/absent", ""), null, false)
                    .version();
        }

        LocalEntry save(CacheKey key, String body, PurgeVersion began, String... headers) {
            CacheEntry entry = new CacheEntry(
                    new AnswerHead(200, null, CacheRig.headers(headers)), Buffer.buffer(body), 0, 0, 0, PURGE_TAGS);
            LocalEntry copy = new LocalEntry(key, entry, loop.millis(), began, began);
            Await.result(loop.submit(() -> store.save(KEY, copy, 600_000, loop.context())));
            return copy;
        }

        LocalEntry save(String body) {
            return save(KEY, body, begin());
        }

        CacheStore.PurgeResult purge(String purgeTag, CacheStore.PurgeWatch watch) {
            return Await.result(loop.submit(() -> store.purge("shop", List.of(purgeTag), watch, loop.context())));
        }

        CacheStore.PurgeResult purge(String purgeTag) {
            return purge(purgeTag, CacheStore.PurgeWatch.NOTHING);
        }
    }

    Replica writer;
    Replica reader;

    @Test
    void aMissGetsTheLease() {
        CacheStore.FindResult found = reader.find(KEY, null, true);
        assertThat(found.item()).isNull();
        assertThat(found.releaseLease()).isNotNull();
    }

    @Test
    void aSavedEntryIsFoundAndKeepsItsAge() {
        LocalEntry saved = writer.save(KEY, "x".repeat(5000), writer.begin(), "ETag: \"a\"");
        LocalEntry found = (LocalEntry) reader.find(KEY, null, false).item();
        assertThat(found.entry.body()).isEqualTo(saved.entry.body());
        assertThat(found.entry.head().headers().get("ETag")).isEqualTo("\"a\"");
        assertThat(found.entry.purgeTags()).isEqualTo(PURGE_TAGS);
        assertThat(found.age(reader.loop().millis())).isNotNegative();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2})
    void aPurgeOfAnyOfItsTagsRemovesAnEntry(int purgeTag) {
        writer.save("old");
        writer.purge(PurgeTags.tag("shop", "blue"));
        assertThat(reader.text(KEY)).isEqualTo("old");
        assertThat(writer.purge(PURGE_TAGS.get(purgeTag)).shared()).isTrue();
        assertThat(reader.text(KEY)).isNull();
        assertThat(writer.text(KEY)).isNull();
    }

    @Test
    void aLoadThatBeganBeforeAPurgeIsNotKept() {
        PurgeVersion began = reader.begin();
        writer.purge(TAG);
        reader.save(KEY, "old", began);
        assertThat(reader.text(KEY)).isNull();
        assertThat(writer.text(KEY)).isNull();
        writer.save("new");
        Await.until("the new entry is found", () -> "new".equals(reader.text(KEY)));
    }

    @Test
    void aSlowLoadDoesNotReplaceALaterOne() {
        PurgeVersion early = reader.begin();
        Await.until("time passes", () -> reader.loop().millis() > early.millis() + 1);
        writer.save("later");
        reader.save(KEY, "earlier", early);
        assertThat(reader.text(KEY)).isEqualTo("later");
    }

    @Test
    void aVariantIsFoundThroughItsPrimaryKey() {
        CacheKey korean = KEY.varied(List.of("accept-language"), CacheRig.headers("Accept-Language: ko"));
        writer.save(korean, "ko", writer.begin(), "Vary: Accept-Language");
        Await.until(
                "the pointer is found",
                () -> new CacheItem.Variants(List.of("accept-language"))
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
        assertThat(writer.purge(TAG, new CacheStore.PurgeWatch(PURGE_TAGS, writer.begin()))
                        .watchedTagPurged())
                .isFalse();
        CacheStore.PurgeWatch watch = new CacheStore.PurgeWatch(PURGE_TAGS, writer.begin());
        reader.purge(TAG);
        assertThat(writer.purge(TAG, watch).watchedTagPurged()).isTrue();
    }
}
