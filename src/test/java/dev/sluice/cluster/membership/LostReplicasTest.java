package dev.sluice.cluster.membership;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.cluster.roster.RecoveryState;
import dev.sluice.cluster.roster.RedisInstance;
import dev.sluice.cluster.roster.ReplicaIdentity;
import dev.sluice.cluster.roster.Roster;
import dev.sluice.cluster.roster.RosterMember;
import dev.sluice.cluster.roster.RosterMember.State;
import dev.sluice.cluster.roster.RosterStore;
import dev.sluice.cluster.roster.ShareSet;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.LongUnaryOperator;
import org.junit.jupiter.api.Test;

class LostReplicasTest {
    private static final ReplicaIdentity SELF = ReplicaIdentity.of("a", "1", 30_000, "");
    private static final ReplicaIdentity PEER = ReplicaIdentity.of("b", "2", 30_000, "");
    private static final RedisInstance SERVER = new RedisInstance("run", "0");

    private final LostReplicas replicas = new LostReplicas(SELF);
    private final List<String> lost = new ArrayList<>();

    @Test
    void aPeerThatDoesNotReturnAfterAnOutageIsReportedOnce() {
        beats(1000, 2000, State.PRESENT, now -> now);
        beats(10_000, 10_000, State.PRESENT, now -> 2000);
        beats(10_250, 12_750, State.ABSENT, now -> 2000);
        assertThat(lost).isEmpty();
        beats(13_000, 20_000, State.ABSENT, now -> 2000);
        assertThat(lost).containsExactly("b");
    }

    @Test
    void soIsOneThatEndsInAnOutageShorterThanALease() {
        beats(1000, 2000, State.PRESENT, now -> now);
        replicas.heartbeatFailed();
        beats(2500, 3000, State.PRESENT, now -> 2000);
        beats(3250, 10_000, State.ABSENT, now -> 2000);
        assertThat(lost).containsExactly("b");
    }

    @Test
    void aPeerThatReturnsInTimeIsNotReported() {
        beats(10_000, 10_000, State.PRESENT, now -> 2000);
        beats(10_250, 12_500, State.ABSENT, now -> 2000);
        beats(12_750, 20_000, State.PRESENT, now -> now);
        assertThat(lost).isEmpty();
    }

    @Test
    void aCrashWhileThisReplicaHasRedisIsNotReported() {
        beats(1000, 3000, State.PRESENT, now -> Math.min(now, 2000));
        beats(3250, 20_000, State.ABSENT, now -> 2000);
        assertThat(lost).isEmpty();
    }

    @Test
    void aSecondOutageStartsTheWaitAgain() {
        beats(10_000, 10_000, State.PRESENT, now -> 2000);
        replicas.heartbeatFailed();
        beats(20_000, 22_750, State.ABSENT, now -> 2000);
        assertThat(lost).isEmpty();
        beats(23_000, 23_000, State.ABSENT, now -> 2000);
        assertThat(lost).containsExactly("b");
    }

    private void beats(long from, long to, State peer, LongUnaryOperator peerHeard) {
        List<RosterMember> members = List.of(
                new RosterMember(SELF, State.PRESENT, ShareSet.NONE, 0),
                new RosterMember(PEER, peer, ShareSet.NONE, 0));
        RecoveryState settled = new RecoveryState(0, 0, ShareSet.NONE, null);
        Roster roster = new Roster("epoch", 1, 0, SERVER, true, settled, members, List.of(), new JsonObject());
        for (long now = from; now <= to; now += 250) {
            var acks = Map.of(PEER.incarnation(), new RosterStore.Ack(peerHeard.applyAsLong(now), 1));
            lost.addAll(replicas.after(new RosterStore.Reply(now, SERVER, true, false, acks, roster)));
        }
    }
}
