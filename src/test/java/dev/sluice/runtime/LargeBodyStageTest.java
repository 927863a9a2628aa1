package dev.sluice.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.core.Message;
import dev.sluice.core.Priority;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.CallTrace;
import dev.sluice.pipeline.CallerPresence;
import dev.sluice.pipeline.Stage;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.parse.PolicyReader;
import dev.sluice.policy.select.Selector;
import dev.sluice.policy.select.Selectors;
import dev.sluice.testing.FakeLoop;
import dev.sluice.testing.Loops;
import io.smallrye.mutiny.Uni;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class LargeBodyStageTest {
    private static final String PADDING = "\"padding\": \"" + "x".repeat(LargeBodyStage.LARGE_BYTES) + "\"";

    private final Upstream upstream = PolicyReader.parse("""
            upstreams:
              pg:
                url: http://127.0.0.1:1
                limits: [{rate: 10/s, per: "json:/shop"}]
            """).upstreams().get("pg");
    private final Selector shop = Selectors.parse("json:/shop");
    private final FakeLoop loop = new FakeLoop();
    private final List<Runnable> work = new ArrayList<>();
    private final CompletableFuture<Call> passed = new CompletableFuture<>();

    @Test
    void aSmallBodyGoesStraightOn() {
        send("{\"shop\": 1}");
        assertThat(passed).isDone();
        assertThat(work).isEmpty();
    }

    @Test
    void aLargeBodyIsParsedByAWorkerAndNotAgain() {
        Buffer body = send("{\"shop\": \"a\", " + PADDING + "}");
        assertThat(passed).isNotDone();
        loop.advance(40);
        work.get(0).run();
        body.setByte(0, (byte) '!');
        assertThat(shop.pick(passed.join().message())).isEqualTo("a");
        assertThat(passed.join().waitUntil()).isEqualTo(40);
    }

    @Test
    void aMemberRepeatedAfterMuchElseIsStillRefused() {
        send("{\"shop\": \"a\", " + PADDING + ", \"shop\": \"b\"}");
        work.get(0).run();
        assertThatThrownBy(() -> shop.pick(passed.join().message())).hasMessageContaining("more than once");
    }

    private Buffer send(String json) {
        Stage next = call -> {
            passed.complete(call);
            return Uni.createFrom().nothing();
        };
        Message message = new Message(
                HttpMethod.POST, "/", MultiMap.caseInsensitiveMultiMap(), Buffer.buffer(json), null, Map.of());
        Call call = new Call(
                "id",
                message,
                Loops.VERTX.getOrCreateContext(),
                Priority.NORMAL,
                0,
                new CallerPresence(),
                List.of(),
                false,
                new CallTrace());
        LargeBodyStage.before(next, List.of(upstream), upstream.defaults(), loop, work::add)
                .call(call)
                .subscribe()
                .with(answer -> {});
        return message.body();
    }
}
