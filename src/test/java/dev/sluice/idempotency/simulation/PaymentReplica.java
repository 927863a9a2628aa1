package dev.sluice.idempotency.simulation;

import dev.sluice.cluster.membership.Seat;
import dev.sluice.cluster.roster.ReplicaIdentity;
import dev.sluice.core.Answer;
import dev.sluice.core.Loop;
import dev.sluice.core.Message;
import dev.sluice.core.Priority;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.idempotency.deferred.DeferredLookup;
import dev.sluice.idempotency.durable.SimulatedPostgresClient;
import dev.sluice.pipeline.Attempt;
import dev.sluice.pipeline.AttemptPlan;
import dev.sluice.pipeline.AttemptResult;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.CallTrace;
import dev.sluice.pipeline.CallerPresence;
import dev.sluice.pipeline.Guard;
import dev.sluice.pipeline.Permit;
import dev.sluice.pipeline.Stage;
import dev.sluice.redis.LuaScript;
import dev.sluice.redis.RedisFull;
import dev.sluice.resilience.RetryStage;
import dev.sluice.testing.FakeContext;
import dev.sluice.testing.FreezableLoop;
import dev.sluice.testing.InMemoryRedis;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.redis.client.Response;
import io.vertx.redis.client.ResponseType;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;

/** One run of a replica: its seat, its keys and its attempts. A random wait stands in for the rate limiter. */
final class PaymentReplica {
    private static final long DRAIN_TIMEOUT_MILLIS = 15_000;
    private static final Counter RETRIES = new SimpleMeterRegistry().counter("retries");
    private static final Map<LuaScript, LuaScript> EDITED = new ConcurrentHashMap<>();

    enum Setup {
        RELEASED,
        REDIS,
        POSTGRES
    }

    private final PaymentWorld world;
    private final String name;
    private final Setup setup;
    private final HostNetwork network;
    private final FreezableLoop process;
    private final Context context;
    private final SingleSeatFleet fleet;
    private final ReplicaKeys keys;
    private final Map<PaymentRoute, Stage> stages = new EnumMap<>(PaymentRoute.class);
    private final AttemptPlan plan;
    private final Map<String, Long> failedClaimsAtStart = new HashMap<>();
    private boolean draining;
    private long drainedAt = -1;

    PaymentReplica(PaymentWorld world, String name, HostNetwork network, Setup setup) {
        this.world = world;
        this.name = name;
        this.network = network;
        this.setup = setup;
        process = new FreezableLoop(world.loop(), world.random().nextLong(-10_000, 10_001));
        context = FakeContext.on(process);
        var link = new FaultyLink(world, process, network, this::evaluate);
        var identity = isReleased()
                ? new ReplicaIdentity(name, world.uniqueId(), name)
                : ReplicaIdentity.of(name, world.uniqueId(), ReplicaIdentity.DEFAULT_SEAT_TIMEOUT, name);
        var environment = new Seat.Environment(
                process,
                (peer, upstream) -> world.hasRedis(peer.address()),
                (kind, upstream, text) -> world.note(text),
                0,
                world::uniqueId);
        fleet = new SingleSeatFleet(
                usesPostgres() ? identity.withPostgres() : identity, link, environment, this::epochForClaims);
        plan = new AttemptPlan(
                List.of(this::awaitSlot), new PartnerConnections(world, this), PaymentRoute.TIMEOUT_MILLIS, null);
        keys = isReleased()
                ? new ReleasedKeys(world, process, link, fleet)
                : new CurrentKeys(
                        world, process, link, fleet, this::sendOwnCall, usesPostgres() ? connectToPostgres() : null);
        fleet.addRestorer((upstream, lost) -> keys.writeBack(lost));
        for (PaymentRoute route : PaymentRoute.values()) {
            var retries = new RetryStage(
                    new SeededBackoff(),
                    CurrentKeys.UPSTREAM,
                    route.in(CurrentKeys.UPSTREAM),
                    request -> plan,
                    RETRIES);
            stages.put(route, keys.protect(route, retries));
        }
        fleet.seat().start();
    }

    FreezableLoop process() {
        return process;
    }

    SingleSeatFleet fleet() {
        return fleet;
    }

    boolean isReleased() {
        return setup == Setup.RELEASED;
    }

    boolean usesPostgres() {
        return setup == Setup.POSTGRES;
    }

    /** Whether a load balancer would give it calls. */
    boolean isServing() {
        return process.running() && !draining && fleet.ready();
    }

    boolean canReachRedis() {
        return process.running() && network.isSound() && world.redis().isAnswering();
    }

    /** When it judged that it could exit and lose nothing; -1 if it has not. */
    long drainedAt() {
        return drainedAt;
    }

    boolean hasCrashed() {
        return process.dead() && drainedAt < 0;
    }

    int callsUnderWay() {
        return failedClaimsAtStart.size();
    }

    /** Whether a claim of any key has failed here since the call began, so that it may have gone on without Redis. */
    boolean missedRedisDuring(Call call) {
        return !call.isDeferred() && !usesPostgres() && fleet.failedClaims() > failedClaimsAtStart.get(call.id());
    }

    void pay(Order order, boolean deferred) {
        Call call = newCall(order.request(deferred), Priority.NORMAL);
        failedClaimsAtStart.put(call.id(), fleet.failedClaims());
        Order.Caller caller = order.called(this, call.id());
        Promise<Answer> result = Promise.promise();
        stages.get(order.route()).call(call).subscribe().with(result::complete, result::fail);
        result.future().onComplete(told -> {
            failedClaimsAtStart.remove(call.id());
            caller.told(told);
        });
    }

    Optional<DeferredLookup> lookup() {
        return keys.lookup();
    }

    Future<Boolean> resolve(Order order, boolean executed) {
        return keys.resolve(order, executed);
    }

    /** As after {@code SIGTERM}. */
    void drain() {
        if (!draining) {
            draining = true;
            world.loop().schedule(DRAIN_TIMEOUT_MILLIS, process::kill);
            process.execute(() -> keys.stopWork().onComplete(stopped -> exitWhenSafe()));
        }
    }

    @Override
    public String toString() {
        return name + " (" + setup + ")";
    }

    private SimulatedPostgresClient connectToPostgres() {
        return new SimulatedPostgresClient(
                world.loop(),
                process,
                world.postgres(),
                world.random(),
                id -> world.claimRan(this, List.of(FaultyRedis.RECORD_PREFIX + id)));
    }

    private void exitWhenSafe() {
        Future<Boolean> safe = callsUnderWay() > 0 ? Future.succeededFuture(false) : keys.isSafeToExit();
        safe.onSuccess(mayExit -> {
            if (mayExit) {
                drainedAt = world.loop().millis();
                world.note(this + " has drained");
                world.knowledge().drained(this);
                fleet.leave().onComplete(left -> process.kill());
            } else {
                process.schedule(100, this::exitWhenSafe);
            }
        });
    }

    private Call newCall(Message request, Priority priority) {
        return new Call(
                world.uniqueId(),
                request,
                context,
                priority,
                process.millis() + PaymentRoute.MAX_WAIT_MILLIS,
                new CallerPresence(),
                List.of(),
                false,
                new CallTrace());
    }

    private Future<AttemptResult> sendOwnCall(String upstream, Message request, Guard guard) {
        return Future.future(result ->
                Attempt.run(process, any -> plan, newCall(request, Priority.LOW).guardedBy(guard), result::complete));
    }

    private Future<Permit> awaitSlot(Call call) {
        SplittableRandom random = world.random();
        boolean refused = !world.isCalm() && random.nextInt(8) == 0;
        long wait = world.isCalm() || random.nextInt(3) > 0 ? 1 : random.nextLong(PaymentRoute.MAX_WAIT_MILLIS);
        return Future.<Void>future(waited -> process.schedule(wait, waited::complete))
                .compose(waited ->
                        refused ? Future.failedFuture(new Refusal(Problem.RATE_LIMITED, "", 500)) : Permit.NOT_NEEDED);
    }

    private String epochForClaims(String epoch) {
        return switch (world.removed()) {
            case QUEUED_ONLY_WITHIN_EPOCH -> "always the same";
            case FREEING_OF_QUEUED_CLAIMS -> world.uniqueId();
            default -> epoch;
        };
    }

    private Future<Response> evaluate(
            InMemoryRedis server, LuaScript script, List<String> scriptKeys, List<?> arguments) {
        boolean fenced = scriptKeys.size() > 1
                && scriptKeys.get(0).equals(FaultyRedis.SEATS)
                && script.source().contains("'claims-from'");
        return server.eval(withoutSafeguard(script), scriptKeys, arguments).onComplete(reply -> {
            world.knowledge().scriptRan();
            boolean passedFence = reply.succeeded()
                    ? reply.result().type() != ResponseType.SIMPLE
                    : reply.cause() instanceof RedisFull;
            if (fenced && passedFence) {
                world.claimRan(this, scriptKeys);
            }
        });
    }

    private LuaScript withoutSafeguard(LuaScript script) {
        return switch (world.removed()) {
            case INDEX_OF_USED_KEYS -> edited(script, "if not entry then", "if true then");
            case WAIT_FOR_WRITE_BACK -> edited(script, "now < tonumber(state[2])", "false");
            default -> script;
        };
    }

    private static LuaScript edited(LuaScript script, String rule, String replacement) {
        return EDITED.computeIfAbsent(
                new LuaScript(rule, script.sha()),
                first -> LuaScript.of(script.source().replace(rule, replacement)));
    }

    /** Replaces the pause before a retry, which is random, with one that the seed decides. */
    private final class SeededBackoff implements Loop {
        @Override
        public void execute(Runnable task) {
            process.execute(task);
        }

        @Override
        public Runnable schedule(long delayMillis, Runnable task) {
            return process.schedule(delayMillis == 0 ? 0 : world.random().nextLong(400), task);
        }

        @Override
        public long millis() {
            return process.millis();
        }

        @Override
        public long epochMillis() {
            return process.epochMillis();
        }
    }
}
