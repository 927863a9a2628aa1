package dev.sluice.cache.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.Clock;
import dev.sluice.core.Coordinator;
import dev.sluice.testing.Loops;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MemoryCacheStoreTest extends CacheStoreContract {
    private final MemoryCacheStore store = new MemoryCacheStore(Clock.SYSTEM, 1 << 20);

    MemoryCacheStoreTest() {
        writer = new Replica(store, new Coordinator(Loops.VERTX));
        reader = writer;
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void forgettingOldPurgesNeitherRestoresAnEntryNorRemovesOne(boolean purged) {
        PurgeVersion began = writer.begin();
        writer.save("kept");
        if (purged) {
            writer.purge(TAG);
        }
        for (int i = 0; i < 3 * MemoryCacheStore.TAGS_BETWEEN_SWEEPS; i++) {
            store.recordPurge(List.of("other-" + i));
        }
        writer.save(KEY, "from a load that began long ago", began);
        assertThat(reader.text(KEY)).isEqualTo(purged ? null : "kept");
    }
}
