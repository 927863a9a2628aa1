package dev.sluice.ratelimit.simulation;

import dev.sluice.cluster.roster.MemoryRosterStore;
import dev.sluice.cluster.roster.RedisInstance;
import dev.sluice.cluster.roster.RosterStore;
import dev.sluice.ratelimit.ledger.MemoryLedger;
import dev.sluice.ratelimit.ledger.SlotLedger;
import dev.sluice.redis.RedisNotReady;
import dev.sluice.testing.FakeLoop;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;

/** One Redis, made of the in-memory stores that match the scripts. It can stop, freeze, and forget all or its last writes. */
final class SimulatedRedis {
    private record Write(long at, Supplier<? extends Future<?>> command) {}

    private final FakeLoop world;
    private final List<Write> journal = new ArrayList<>();
    private final List<Runnable> frozen = new ArrayList<>();
    private MemoryRosterStore seats;
    private MemoryLedger ledger;
    private long replaying = -1;
    private int run;
    private int outages;
    private int freezes;
    private String firstEpoch;
    private boolean mistakenForNew;

    SimulatedRedis(FakeLoop world) {
        this.world = world;
        flush();
    }

    boolean up() {
        return outages == 0;
    }

    /** Changes with every restart, which breaks all connections. */
    int run() {
        return run;
    }

    /** Whether it has served a newcomer that found it empty, with no replica in reach that knew better. */
    boolean mistakenForNew() {
        return mistakenForNew;
    }

    void receive(Runnable command) {
        if (freezes > 0) {
            frozen.add(command);
        } else {
            command.run();
        }
    }

    Future<RosterStore.Reply> beat(RosterStore.Beat beat) {
        return journaled(() -> seats.beat(beat));
    }

    Future<SlotLedger.Reply> grant(SlotLedger.Request request) {
        boolean current = isIn(request.epoch()) && seats.roster().version() == request.version();
        if (current && seats.isOpen()) {
            firstEpoch = Objects.requireNonNullElse(firstEpoch, request.epoch());
            mistakenForNew |= !seats.roster().informed() && !request.epoch().equals(firstEpoch);
            return journaled(() -> ledger.grant(request));
        }
        if (request.concurrency() != null) {
            journaled(() -> ledger.grant(SlotLedger.Request.reporting(request.replica(), request.concurrency())));
        }
        return Future.failedFuture(new RedisNotReady());
    }

    Future<Void> merge(String epoch, List<SlotLedger.History> histories) {
        return isIn(epoch) ? journaled(() -> ledger.merge(epoch, histories)) : Future.failedFuture(new RedisNotReady());
    }

    void flush() {
        forgetAfter(-1);
    }

    /** Stops, to come back without the writes of the last {@code lostMillis}. */
    void crash(long lostMillis) {
        outages++;
        run++;
        frozen.clear();
        forgetAfter(world.millis() - lostMillis);
    }

    void restart() {
        outages--;
    }

    void freeze() {
        freezes++;
    }

    void thaw() {
        if (--freezes == 0) {
            frozen.forEach(Runnable::run);
            frozen.clear();
        }
    }

    private boolean isIn(String epoch) {
        return seats.roster() != null && seats.roster().epoch().equals(epoch);
    }

    private <T> Future<T> journaled(Supplier<Future<T>> write) {
        journal.add(new Write(world.millis(), write));
        return write.get();
    }

    private void forgetAfter(long time) {
        journal.removeIf(write -> write.at > time);
        replaying = 0;
        seats = new MemoryRosterStore(this::now, new RedisInstance("run-" + run, "0"));
        ledger = new MemoryLedger(this::now);
        for (Write write : journal) {
            replaying = write.at;
            write.command.get().onFailure(failure -> {
                throw new AssertionError(failure);
            });
        }
        replaying = -1;
    }

    private long now() {
        return FakeLoop.EPOCH + (replaying < 0 ? world.millis() : replaying);
    }
}
