package dev.sluice.cluster.roster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.RedisServer;
import dev.sluice.testing.TestLinks;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class HeartbeatBatchesTest {
    @AutoClose
    private final RedisServer redis = new RedisServer();

    @AutoClose
    private final TestLinks links = new TestLinks(redis);

    private final HeartbeatBatches batches = new HeartbeatBatches(links.state(), links.coordinator()::execute);

    private final Map<String, Roster> known = new TreeMap<>();

    @BeforeEach
    void foundThreeRosters() {
        Await.until("INFO has been read", links.state()::allowsMixedHashTags);
        for (String upstream : List.of("a", "b", "c")) {
            Roster first = RosterEditor.founding("of-" + upstream, links.await(() -> beat(upstream, null)), false)
                    .build();
            known.put(upstream, links.await(() -> beat(upstream, first)).roster());
        }
        redis.cli("config", "resetstat");
    }

    @Test
    void upstreamsShareAScriptAndEachGetsItsOwnRoster() {
        assertThat(beatAll())
                .extracting(reply -> reply.result().roster().epoch())
                .containsExactly("of-a", "of-b", "of-c");
        assertThat(redis.cli("info", "commandstats")).contains("cmdstat_evalsha:calls=1,");
    }

    @Test
    void aMissingRosterIsBelievedOnlyFromAScriptOfItsOwn() {
        redis.cli("del", RedisRosterStore.key("b"));

        assertThat(beatAll())
                .extracting(reply -> reply.result().roster())
                .containsExactly(known.get("a"), null, known.get("c"));
        assertThat(redis.cli("info", "commandstats")).contains("cmdstat_evalsha:calls=2,");
    }

    @Test
    void aBrokenKeyFailsOnlyItsOwnUpstream() {
        redis.cli("set", RedisRosterStore.key("b"), "not a hash");

        assertThat(beatAll()).extracting(Future::succeeded).containsExactly(true, false, true);
    }

    private List<Future<RosterStore.Reply>> beatAll() {
        return links.await(() -> {
            List<Future<RosterStore.Reply>> replies = known.keySet().stream()
                    .map(upstream -> beat(upstream, null))
                    .toList();
            return Future.join(replies).transform(ended -> Future.succeededFuture(replies));
        });
    }

    private Future<RosterStore.Reply> beat(String upstream, Roster proposal) {
        return new RedisRosterStore(batches, upstream)
                .beat(new RosterStore.Beat("i1", known.get(upstream), 0, proposal, Long.MAX_VALUE, 60_000));
    }
}
