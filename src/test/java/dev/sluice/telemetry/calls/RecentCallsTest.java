package dev.sluice.telemetry.calls;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.Message;
import dev.sluice.core.Priority;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.CallTrace;
import dev.sluice.pipeline.CallerPresence;
import dev.sluice.testing.FakeLoop;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RecentCallsTest {
    private final RecentCalls calls = new RecentCalls(new FakeLoop());

    @Test
    void keepsTheLastRefusalsAndLetsNoneEvictAnUnknownCall() {
        end("lost", new Refusal(Problem.UPSTREAM_TIMEOUT, "Late."));
        for (int i = 0; i <= RecentCalls.CAPACITY; i++) {
            end("refused-" + i, new Refusal(Problem.RATE_LIMITED, "Spent."));
        }
        end("answered", null);
        assertThat(Stream.of("lost", "refused-0", "refused-1", "answered")
                        .filter(id -> calls.find(id).isPresent()))
                .containsExactly("lost", "refused-1");
    }

    private void end(String id, Refusal refusal) {
        Message message =
                new Message(HttpMethod.GET, "/", MultiMap.caseInsensitiveMultiMap(), Buffer.buffer(), null, Map.of());
        calls.ended(
                "pg",
                "pay",
                new Call(
                        id, message, null, Priority.NORMAL, 0, new CallerPresence(), List.of(), false, new CallTrace()),
                200,
                refusal,
                1);
    }
}
