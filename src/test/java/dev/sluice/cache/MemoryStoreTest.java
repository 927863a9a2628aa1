package dev.sluice.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.call.Clock;
import dev.sluice.call.Coordinator;
import dev.sluice.testing.Loops;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MemoryStoreTest extends StoreContract {
    private final MemoryStore store = new MemoryStore(Clock.SYSTEM, 1 << 20);

    MemoryStoreTest() {
        writer = new Replica(store, new Coordinator(Loops.VERTX));
        reader = writer;
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void forgettingOldPurgesNeitherRevivesAnEntryNorEndsOne(boolean purged) {
        Ticket began = writer.begin();
        writer.save("kept");
        if (purged) {
            writer.purge(TAG);
        }
        for (int i = 0; i < 3 * MemoryStore.NOTES; i++) {
            store.note(List.of("other-" + i));
        }
        writer.save(KEY, "from a load that began long ago", began);
        assertThat(reader.text(KEY)).isEqualTo(purged ? null : "kept");
    }
}
