package dev.sluice.idempotency.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.Clock;
import dev.sluice.idempotency.record.DuePlace;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyFixtures;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.idempotency.record.UnknownCause;
import dev.sluice.idempotency.record.UsedKey;
import dev.sluice.redis.LuaScript;
import dev.sluice.redis.RedisLink;
import dev.sluice.redis.RedisNotReady;
import dev.sluice.testing.FixedFleet;
import dev.sluice.testing.InMemoryKeyspace;
import dev.sluice.testing.InMemoryRedis;
import dev.sluice.testing.RedisServer;
import dev.sluice.testing.TestLinks;
import io.vertx.core.Future;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import io.vertx.redis.client.ResponseType;
import jakarta.ws.rs.DELETE;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Holds the simulation's Redis to the contract of a store, and to a real Redis answer for answer. */
class InMemoryRedisTest extends RecordStoreContract {
    private static final LuaScript DELETE = LuaScript.of("return redis.call('DEL', KEYS[1])");
    private static final LuaScript SET_EPOCH = LuaScript.of("return redis.call('HSET', KEYS[1], 'epoch', ARGV[1])");

    @AutoClose
    private static final RedisServer redis = new RedisServer();

    @AutoClose
    private static final TestLinks links = new TestLinks(redis);

    private final InMemoryRedis memory =
            new InMemoryRedis(new InMemoryKeyspace(System::currentTimeMillis), "run", true);
    private final RecordStore store =
            new RedisRecordStore(upstream, links.coordinator(), memory, new FixedFleet(1, memory));

    @Override
    protected RecordStore store() {
        return store;
    }

    @Override
    protected <T> T await(Supplier<Future<T>> work) {
        return links.await(work);
    }

    @Test
    void givesEveryAnswerThatARealRedisGives() {
        var both = new ComparingLink();
        for (int seed = 0; seed < 10; seed++) {
            runRandomOperations("pg" + seed, both, new SplittableRandom(seed));
        }
        assertThat(both.inMemory).isEqualTo(both.real);
        assertThat(Set.copyOf(both.real)).hasSizeGreaterThan(300);
    }

    private void runRandomOperations(String name, RedisLink link, SplittableRandom random) {
        var records = new RedisRecordStore(name, links.coordinator(), link, new FixedFleet(1, link));
        var index = new RedisKeyIndex(name, link);
        var position = new AtomicReference<>(KeyIndex.Position.NONE);
        List<KeyPhase> phases = List.of(KeyPhase.values());
        for (int step = 0; step < 250; step++) {
            String id = "id" + random.nextInt(5);
            KeyPhase phase = phases.get(random.nextInt(phases.size()));
            IdempotencyRecord made = KeyFixtures.record(name, id, phase, step / 20 + random.nextInt(3), 3, later);
            IdempotencyRecord record = phase == KeyPhase.UNKNOWN
                    ? made.unknown(UnknownCause.TIMEOUT, made.answer(), step).rescheduled(1 + step, made.facts())
                    : made;
            List<String> keys = new RecordKeys(name).of(List.of(id));
            Supplier<Future<?>> operation = () -> switch (random.nextInt(10)) {
                case 0 -> records.compareAndSet(null, record);
                case 1 ->
                    records.find(List.of(id), true)
                            .compose(found -> records.compareAndSet(
                                    found.isEmpty() ? null : found.get(0).record(), record));
                case 2, 3 -> records.merge(List.of(record));
                case 4 -> records.renew(List.of(record));
                case 5 -> records.poll().compose(polled -> records.due(DuePlace.ASK, 200, 0, 3));
                case 6 ->
                    index.changesSince(position.get(), 3, random.nextBoolean())
                            .onSuccess(changes -> position.set(changes.next()));
                case 7 ->
                    index.restore(UsedKey.of(record, Clock.SYSTEM.epochMillis(), records.now()).stream()
                            .toList());
                case 8 -> link.eval(DELETE, List.of(keys.get(random.nextInt(keys.size()))), List.of());
                default -> link.eval(SET_EPOCH, keys, List.of(random.nextInt(2)));
            };
            await(() -> operation
                    .get()
                    .recover(failure -> failure instanceof RedisNotReady
                            ? Future.succeededFuture()
                            : Future.failedFuture(failure)));
        }
    }

    /** Runs each command on both, at one time and with leases too long to lapse, and keeps the answers. */
    private final class ComparingLink implements RedisLink {
        private static final int RECORD_FIELDS = 15;
        private static final int TIME_TO_LIVE = 8;

        private final List<String> real = new ArrayList<>();
        private final List<String> inMemory = new ArrayList<>();
        private long seconds = System.currentTimeMillis() / 1000;

        @Override
        public Future<Response> eval(LuaScript script, List<String> keys, List<?> arguments) {
            LuaScript clocked = LuaScript.of("local seconds = table.remove(ARGV)\n"
                    + script.source().replace("redis.call('TIME')", "{seconds, '0'}"));
            List<Object> all = new ArrayList<>(arguments);
            all.replaceAll(argument -> argument.equals(RecordStore.LEASE_MILLIS) ? KeyFixtures.DAY : argument);
            all.add(++seconds);
            return compare(link -> link.eval(clocked, keys, all));
        }

        @Override
        public Future<Response> send(Request request) {
            return compare(link -> link.send(request));
        }

        @Override
        public boolean available() {
            return true;
        }

        @Override
        public long generation() {
            return 0;
        }

        @Override
        public long deadlineMillis() {
            return 0;
        }

        @Override
        public void subscribe(String channel, Consumer<String> listener) {
            throw new UnsupportedOperationException();
        }

        private Future<Response> compare(Function<RedisLink, Future<Response>> command) {
            inMemory.add(text(command.apply(memory).result()));
            return command.apply(links.state()).onSuccess(reply -> real.add(text(reply)));
        }

        /** Leaves out a record's time to live, which runs on the real clock. */
        private static String text(Response reply) {
            if (reply.type() != ResponseType.MULTI) {
                return reply.type() + " "
                        + (reply.type() == ResponseType.BULK ? reply.toString(StandardCharsets.ISO_8859_1) : reply);
            }
            return IntStream.range(0, reply.size())
                    .filter(i -> i != TIME_TO_LIVE || reply.size() != RECORD_FIELDS)
                    .mapToObj(i -> text(reply.get(i)))
                    .toList()
                    .toString();
        }
    }
}
