package dev.sluice.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class FuturesTest {
    @Test
    void mapBoundedKeepsItsBoundAndTheOrderOfTheItems() {
        Map<String, Promise<String>> begun = new HashMap<>();
        Future<List<String>> results = Futures.mapBounded(
                List.of("a", "b", "c"),
                2,
                item -> begun.computeIfAbsent(item, absent -> Promise.promise()).future());
        assertThat(begun).containsOnlyKeys("a", "b");

        begun.get("a").complete("A");
        begun.get("c").complete("C");
        assertThat(results.isComplete()).isFalse();
        begun.get("b").complete("B");

        assertThat(results.result()).containsExactly("A", "B", "C");
    }
}
