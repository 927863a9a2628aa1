package dev.sluice.idempotency.simulation;

import dev.sluice.cluster.Fleet;
import dev.sluice.cluster.StateRestorer;
import dev.sluice.cluster.membership.Seat;
import dev.sluice.cluster.recovery.EpochFence;
import dev.sluice.cluster.roster.RedisRosterStore;
import dev.sluice.cluster.roster.ReplicaIdentity;
import dev.sluice.cluster.roster.RosterMember;
import dev.sluice.core.Loop;
import dev.sluice.redis.LuaScript;
import dev.sluice.redis.RedisFull;
import dev.sluice.redis.RedisLink;
import dev.sluice.redis.RedisNotReady;
import io.vertx.core.Future;
import io.vertx.redis.client.Response;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** What {@code Seats} makes of a real seat, for one upstream and on a simulated loop. */
final class SingleSeatFleet implements Fleet {
    private static final ThreadLocal<EpochFence> FENCE = ThreadLocal.withInitial(EpochFence::new);

    private final Loop loop;
    private final RedisLink link;
    private final Seat seat;
    private final UnaryOperator<String> epochs;
    private final List<StateRestorer> restorers = new ArrayList<>();
    private long lastTrouble = Long.MIN_VALUE;
    private long failedClaims;

    /** {@code epochs} may falsify the epoch that claims are told. */
    SingleSeatFleet(
            ReplicaIdentity identity, RedisLink link, Seat.Environment environment, UnaryOperator<String> epochs) {
        this.loop = environment.loop();
        this.link = link;
        this.epochs = epochs;
        seat = new Seat(
                PaymentRoute.UPSTREAM,
                identity,
                new RedisRosterStore(link, PaymentRoute.UPSTREAM),
                environment,
                restorers);
    }

    Seat seat() {
        return seat;
    }

    long failedClaims() {
        return failedClaims;
    }

    /** Call it often, as a seat does after every heartbeat. */
    void noteTrouble() {
        if (seat.cutOff() || seat.members().stream().anyMatch(member -> !member.is(RosterMember.State.PRESENT))) {
            lastTrouble = loop.millis();
        }
    }

    @Override
    public Future<Response> claim(String upstream, LuaScript script, List<String> keys, List<?> arguments) {
        if (!link.available() || !seat.inGoodStanding()) {
            failedClaims++;
            return Future.failedFuture(new RedisNotReady());
        }
        long deadline = redisTime(upstream) + link.deadlineMillis();
        return FENCE.get()
                .run(link, upstream, seat.view().epoch(), deadline, script, keys, arguments)
                .onFailure(failure -> {
                    failedClaims++;
                    if (!(failure instanceof RedisFull)) {
                        seat.recheck();
                    }
                });
    }

    @Override
    public String replicaId() {
        return seat.identity().id();
    }

    @Override
    public boolean ready() {
        return seat.ready();
    }

    @Override
    public long share(String upstream, long total) {
        return seat.share(total);
    }

    @Override
    public boolean hasReleasedReplica(String upstream) {
        return seat.members().stream().anyMatch(member -> member.identity().released());
    }

    @Override
    public boolean hasReplicaWithoutPostgres(String upstream) {
        return seat.members().stream().anyMatch(member -> !member.identity().usesPostgres());
    }

    @Override
    public String epoch(String upstream) {
        return epochs.apply(seat.view().epoch());
    }

    @Override
    public long redisTime(String upstream) {
        return seat.time().earliest(loop.millis());
    }

    @Override
    public boolean isRestored(String upstream) {
        return seat.inGoodStanding();
    }

    @Override
    public boolean cutOffWithin(String upstream, long millis) {
        return lastTrouble > loop.millis() - millis;
    }

    @Override
    public void addRestorer(StateRestorer restorer) {
        restorers.add(restorer);
    }

    @Override
    public Future<Void> leave() {
        return seat.leave().mapEmpty();
    }
}
