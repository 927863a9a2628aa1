package dev.sluice.transport.outbound;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.BufferBudget;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class StreamingBodyTest implements StreamingBody.Source {
    private static final Buffer WINDOW = Buffer.buffer(new byte[StreamingBody.WINDOW]);

    private final BufferBudget budget = new BufferBudget(2L * StreamingBody.WINDOW);
    private final StreamingBody body = new StreamingBody(this, budget);
    private boolean paused;

    @Test
    void pausesThePartnerWhileNobodyReads() {
        body.add(WINDOW);
        assertThat(paused).isFalse();

        body.add(Buffer.buffer("x"));
        assertThat(paused).isTrue();
    }

    @Test
    void readsAheadToTheEnd() {
        Future<Buffer> read = body.readAhead(10);
        body.add(Buffer.buffer("ab"));
        assertThat(body.whole()).isNull();

        body.end(Buffer.buffer("c"));

        assertThat(read.result()).hasToString("abc");
        assertThat(body.whole()).hasToString("abc");
    }

    @Test
    void stopsReadingAheadPastItsLimit() {
        Future<Buffer> read = body.readAhead(2);

        body.add(Buffer.buffer("abc"));

        assertThat(read.result()).hasToString("abc");
        assertThat(body.whole()).isNull();
        assertThat(paused).isTrue();
    }

    @Test
    void chargesWhatItReadsAheadAndGivesItBack() {
        Future<Buffer> read = body.readAhead(Integer.MAX_VALUE);

        IntStream.range(0, 4).forEach(i -> body.add(WINDOW));

        assertThat(read.cause()).isInstanceOfSatisfying(Refusal.class, refusal -> {
            assertThat(refusal.problem()).isEqualTo(Problem.OVERLOADED);
            assertThat(refusal.maybeSent()).isTrue();
        });
        assertThat(budget.free()).isZero();
        body.discard();
        assertThat(budget.used()).isZero();
        assertThat(body.ended().failed()).isTrue();
    }

    @Test
    void aCutBodyIsNeverWhole() {
        Future<Buffer> read = body.readAhead(10);
        body.add(Buffer.buffer("ab"));

        body.fail(PartnerFailures.discarded());

        assertThat(read.failed()).isTrue();
        assertThat(body.whole()).isNull();
    }

    @Override
    public void pause(boolean forCaller) {
        paused = true;
    }

    @Override
    public void resume() {
        paused = false;
    }

    @Override
    public void abort(Refusal why) {
        body.fail(why);
    }
}
