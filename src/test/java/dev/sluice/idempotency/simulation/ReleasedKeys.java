package dev.sluice.idempotency.simulation;

import dev.sluice.cluster.Fleet;
import dev.sluice.core.Answer;
import dev.sluice.core.Futures;
import dev.sluice.core.Loop;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.idempotency.claim.KeyReader;
import dev.sluice.idempotency.claim.KeyedRequest;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.StoredAnswers;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.Permit;
import dev.sluice.pipeline.Stage;
import dev.sluice.policy.model.Route;
import dev.sluice.redis.LuaScript;
import dev.sluice.redis.RedisKeys;
import dev.sluice.redis.RedisLink;
import dev.sluice.redis.RedisNotReady;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.redis.client.Response;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A model of how release 423a99f claims keys and records their ends. It runs that release's own scripts, which the test
 * resources hold unchanged. Its duplicates do not wait, and it forwards nothing while Redis is away.
 */
final class ReleasedKeys implements ReplicaKeys {
    private static final LuaScript CLAIM = LuaScript.load("released/once-record", "released/once-claim");
    private static final LuaScript PUT = LuaScript.load("released/once-record", "released/once-put");
    private static final LuaScript FIND = LuaScript.load("released/once-record", "released/once-find");
    private static final LuaScript OVERDUE = LuaScript.load("released/once-record", "released/once-overdue");
    private static final LuaScript TAKE_LEASE = LuaScript.load("released/lease-take");
    private static final long LEASE_MILLIS = 5000;
    private static final long KEEP_MILLIS = IdempotencyRecord.UNKNOWN_MILLIS;

    /** A record as that release holds it. */
    private record Receipt(
            String id,
            String state,
            String owner,
            long stamp,
            String fingerprint,
            long firstSent,
            long resendUntil,
            String call,
            Buffer answer) {
        static Receipt of(String id, Response reply) {
            return new Receipt(
                    id,
                    reply.get(0).toString(),
                    reply.get(1).toString(),
                    reply.get(2).toLong(),
                    reply.get(3).toString(),
                    reply.get(4).toLong(),
                    reply.get(5).toLong(),
                    reply.get(6).toString(),
                    reply.get(7).toBuffer());
        }

        Receipt as(String next, Buffer kept) {
            return new Receipt(id, next, owner, stamp, fingerprint, firstSent, resendUntil, call, kept);
        }

        Receipt as(String next) {
            return as(next, Buffer.buffer());
        }

        boolean isResend() {
            return stamp != firstSent;
        }

        Receipt withdrawn() {
            return as(isResend() ? "unknown" : "free");
        }
    }

    private final PaymentWorld world;
    private final Loop loop;
    private final RedisLink link;
    private final Fleet fleet;
    private final List<Receipt> copies = new ArrayList<>();
    private final Set<Receipt> unsaved = new LinkedHashSet<>();
    private final Map<Receipt, Long> leasedUntil = new LinkedHashMap<>();
    private int unconfirmed;

    ReleasedKeys(PaymentWorld world, Loop loop, RedisLink link, Fleet fleet) {
        this.world = world;
        this.loop = loop;
        this.link = link;
        this.fleet = fleet;
        everySecond();
    }

    @Override
    public Stage protect(PaymentRoute route, Stage next) {
        Route settings = route.in(CurrentKeys.UPSTREAM);
        var reader = new KeyReader(CurrentKeys.UPSTREAM, settings, settings.idempotency(), 1);
        return call -> Futures.toUni(admit(call, reader.read(call), next));
    }

    @Override
    public Future<Void> writeBack(boolean lost) {
        if (lost) {
            unsaved.addAll(copies);
        }
        return renewLeases().compose(renewed -> save());
    }

    @Override
    public Future<Boolean> isSafeToExit() {
        return Future.succeededFuture(unsaved.isEmpty() && unconfirmed == 0);
    }

    @Override
    public Future<Boolean> resolve(Order order, boolean executed) {
        return Future.succeededFuture(false);
    }

    private Future<Answer> admit(Call call, KeyedRequest request, Stage next) {
        String id = request.id();
        String owner = world.uniqueId();
        String fingerprint = world.order(call.message()).fingerprint();
        long window = request.terms().windowMillis();
        long askedAt = loop.millis();
        List<?> arguments =
                List.of(id, owner, fingerprint, fingerprint, request.call(), window, KEEP_MILLIS, LEASE_MILLIS);
        return fleet.claim(PaymentRoute.UPSTREAM, CLAIM, keys(List.of(id)), arguments)
                .map(reply -> Receipt.of(id, reply))
                .compose(
                        found -> found.owner.equals(owner) ? send(call, found, askedAt, next) : replay(found),
                        failure -> {
                            if (!(failure instanceof RedisNotReady)) {
                                withdrawLater(id, owner);
                            }
                            return Future.failedFuture(new Refusal(Problem.STATE_UNAVAILABLE, "").unknown());
                        });
    }

    private static Future<Answer> replay(Receipt found) {
        return found.state.equals("answered")
                ? Future.succeededFuture(StoredAnswers.replay(found.answer))
                : Future.failedFuture(new Refusal(Problem.OUTCOME_UNKNOWN, ""));
    }

    private Future<Answer> send(Call call, Receipt claim, long askedAt, Stage next) {
        copies.add(claim);
        leasedUntil.put(claim, askedAt + LEASE_MILLIS);
        long resendUntil = askedAt + claim.resendUntil - claim.stamp;
        Permit permit = new Permit() {
            @Override
            public boolean confirm() {
                return loop.millis()
                        < (claim.isResend() || call.trace().writes() > 0 ? resendUntil : leasedUntil.get(claim));
            }
        };
        Promise<Answer> result = Promise.promise();
        next.call(call.guardedBy(attempt -> Future.succeededFuture(permit)))
                .subscribe()
                .with(result::complete, result::fail);
        return result.future().transform(ended -> {
            leasedUntil.remove(claim);
            return write(ending(claim, ended.result(), call.trace().writes(), loop.millis() < resendUntil))
                    .compose(written -> ended.succeeded()
                            ? result.future()
                            : Future.failedFuture(((Refusal) ended.cause()).unknown()));
        });
    }

    /** {@code answer} is null if none came. */
    private static Receipt ending(Receipt claim, Answer answer, int writes, boolean deduped) {
        if (answer == null || answer.status() == 429) {
            return writes > (answer == null ? 0 : 1) ? claim.as("unknown") : claim.withdrawn();
        }
        if (deduped && (answer.status() == 409 || answer.status() >= 500)) {
            return claim.as("unknown");
        }
        return claim.as("answered", StoredAnswers.encode(answer, answer.body().whole()));
    }

    private Future<Void> write(Receipt receipt) {
        copies.add(receipt);
        unsaved.add(receipt);
        return save().otherwiseEmpty();
    }

    private Future<Void> save() {
        List<Receipt> batch = List.copyOf(unsaved);
        if (batch.isEmpty()) {
            return Future.succeededFuture();
        }
        List<Object> arguments = new ArrayList<>();
        batch.forEach(each -> Collections.addAll(
                arguments,
                each.id,
                each.state,
                each.owner,
                each.stamp,
                each.fingerprint,
                each.firstSent,
                each.resendUntil,
                each.call,
                each.answer,
                each.state.equals("free") ? 60_000 : KEEP_MILLIS));
        return link.eval(PUT, keys(batch.stream().map(Receipt::id).toList()), arguments)
                .onSuccess(saved -> batch.forEach(unsaved::remove))
                .mapEmpty();
    }

    /** Withdraws a claim that may have been made although no reply came. */
    private void withdrawLater(String id, String owner) {
        unconfirmed++;
        loop.schedule(
                250,
                () -> find(id).onComplete(found -> {
                    unconfirmed--;
                    if (found.failed()) {
                        withdrawLater(id, owner);
                    } else if (found.result().size() > 0) {
                        Receipt claim = Receipt.of(id, found.result());
                        if (claim.owner.equals(owner)
                                && Set.of("running", "unknown").contains(claim.state)) {
                            write(claim.withdrawn());
                        }
                    }
                }));
    }

    private Future<Response> find(String id) {
        return link.eval(FIND, keys(List.of(id)), List.of(id));
    }

    private Future<Void> renewLeases() {
        long askedAt = loop.millis();
        return Future.all(List.copyOf(leasedUntil.keySet()).stream()
                        .map(claim -> link.eval(
                                        TAKE_LEASE,
                                        List.of(key("once-lease:" + claim.id)),
                                        List.of(claim.owner, LEASE_MILLIS))
                                .onSuccess(taken -> leasedUntil.computeIfPresent(
                                        claim,
                                        (same, until) -> taken.toLong() == 1 && loop.millis() < until
                                                ? askedAt + LEASE_MILLIS
                                                : 0)))
                        .toList())
                .mapEmpty();
    }

    private void everySecond() {
        loop.schedule(1000, () -> {
            everySecond();
            renewLeases();
            save();
            link.eval(OVERDUE, keys(List.of()), List.of(LEASE_MILLIS, 200))
                    .onSuccess(ids -> ids.forEach(id -> find(id.toString())));
        });
    }

    private static List<String> keys(List<String> ids) {
        return Stream.concat(
                        Stream.of("once-running", "once-unknown"),
                        ids.stream().flatMap(id -> Stream.of("once:" + id, "once-lease:" + id)))
                .map(ReleasedKeys::key)
                .toList();
    }

    private static String key(String name) {
        return RedisKeys.of(PaymentRoute.UPSTREAM, name);
    }
}
