package dev.sluice.once;

import dev.sluice.once.Receipt.State;
import dev.sluice.redis.Fleet;
import dev.sluice.redis.Keeper;
import dev.sluice.redis.Link;
import dev.sluice.redis.Script;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.redis.client.Response;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

final class Fixtures {
    static final long DAY = 86_400_000;
    static final List<State> ENDS = List.of(State.UNKNOWN, State.FREE, State.EXECUTED, State.ANSWERED);

    private Fixtures() {}

    static Key key(String upstream, String id, long windowMillis) {
        return new Key(
                upstream, id, id, "request.credential", "request.credential", "{\"key\":\"주문\"}", windowMillis, DAY);
    }

    /** A record of the claim that {@code stamp} names. */
    static Receipt receipt(String upstream, String id, State state, long stamp, int answerBytes, long expiresAt) {
        return key(upstream, id, 0)
                .first("owner-" + stamp, stamp, stamp, 0)
                .as(state, Buffer.buffer(new byte[state == State.ANSWERED ? answerBytes : 0]), expiresAt);
    }

    static Patience patience(long until) {
        return new Patience(until, 100, Promise.<Void>promise().future(), new AtomicLong());
    }

    /** A replica whose Redis is always settled. */
    record LoneFleet(Link link) implements Fleet {
        @Override
        public String replicaId() {
            return "host";
        }

        @Override
        public boolean ready() {
            return true;
        }

        @Override
        public long share(String upstream, long total) {
            return total;
        }

        @Override
        public Future<Response> claim(String upstream, Script script, List<String> keys, List<?> arguments) {
            return link.eval(script, keys, arguments);
        }

        @Override
        public boolean cutOffWithin(String upstream, long millis) {
            return false;
        }

        @Override
        public void keep(Keeper keeper) {}

        @Override
        public Future<Void> leave() {
            return Future.succeededFuture();
        }
    }
}
