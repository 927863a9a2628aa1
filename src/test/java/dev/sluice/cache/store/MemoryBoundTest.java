package dev.sluice.cache.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.cache.CacheRig;
import dev.sluice.testing.Statuses;
import java.lang.management.ManagementFactory;
import org.junit.jupiter.api.Test;

class MemoryBoundTest {
    private static final long L1 = 16 << 20;

    @Test
    void tenTimesMoreKeysThanL1HoldsLeaveTheHeapFlat() {
        CacheRig rig = new CacheRig(CacheRig.route("ttl: 1h"), "16MiB");
        rig.script(sent -> sent.reply(200, "x".repeat(1000), "Content-Type: application/json"));
        rig.get("/first");
        long empty = heap();
        long holds = L1 / Statuses.of(rig.storage).getJsonObject("cache").getLong("l1-bytes");

        read(rig, 0, holds);
        long full = heap();
        read(rig, holds, 10 * holds);
        long flooded = heap();

        assertThat(flooded - full).isLessThan(L1 / 4);
        assertThat(flooded - empty).isLessThan(L1 * 5 / 4);
        assertThat(Statuses.of(rig.storage).getJsonObject("cache").getLong("l1-bytes"))
                .isBetween(L1 / 2, L1);
    }

    private static void read(CacheRig rig, long from, long to) {
        for (long i = from; i < to; i++) {
            rig.get("/products/" + i);
            rig.sent.clear();
        }
    }

    /** The serial collector leaves some dead space in all but every fourth full collection. */
    private static long heap() {
        long least = Long.MAX_VALUE;
        for (int i = 0; i < 4; i++) {
            ManagementFactory.getMemoryMXBean().gc();
            least = Math.min(
                    least,
                    ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed());
        }
        return least;
    }
}
