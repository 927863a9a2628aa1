package dev.sluice.once;

import dev.sluice.once.Receipt.State;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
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
}
