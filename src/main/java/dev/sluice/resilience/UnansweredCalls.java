package dev.sluice.resilience;

import dev.sluice.pipeline.AttemptResult;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.Guard;
import dev.sluice.pipeline.Permit;
import io.vertx.core.Future;
import java.util.concurrent.atomic.LongAdder;

/**
 * Counts one upstream's attempts that wait for a connection or for the head of an answer, and refuses none. Without it,
 * a partner that hangs would look idle until the first timeout.
 */
public final class UnansweredCalls implements Guard {

    private final LongAdder count = new LongAdder();
    private final Future<Permit> permit = Future.succeededFuture(new Permit() {
        @Override
        public Future<Void> onResult(AttemptResult result) {
            count.decrement();
            return DONE;
        }
    });

    @Override
    public Future<Permit> acquire(Call call) {
        count.increment();
        return permit;
    }

    public long count() {
        return Math.max(0, count.sum());
    }
}
