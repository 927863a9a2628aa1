package dev.sluice.idempotency.record;

import dev.sluice.core.Message;
import dev.sluice.core.Priority;
import dev.sluice.idempotency.queue.WaitBudget;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.CallTrace;
import dev.sluice.pipeline.CallerPresence;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.parse.PolicyReader;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;

public final class KeyFixtures {
    public static final long DAY = 86_400_000;
    public static final String CALL = "{\"key\":\"주문\"}";
    public static final List<KeyPhase> ENDS =
            List.of(KeyPhase.UNKNOWN, KeyPhase.FREE, KeyPhase.EXECUTED, KeyPhase.ANSWERED);

    private KeyFixtures() {}

    /** A record of the claim that {@code stamp} names. */
    public static IdempotencyRecord record(
            String upstream, String id, KeyPhase phase, long stamp, int answerBytes, long expiresAt) {
        return new IdempotencyRecord(
                upstream,
                id,
                new ClaimId("owner " + stamp, stamp, stamp, stamp),
                phase,
                phase.rank(),
                0,
                "request.credential",
                phase.isRunning() || phase.isUnknown() ? CALL : "",
                Buffer.buffer(new byte[phase == KeyPhase.ANSWERED ? answerBytes : 0]),
                RecordFacts.NONE,
                DuePlace.NONE,
                expiresAt);
    }

    public static WaitBudget patience(long until) {
        return new WaitBudget(until, 100, Promise.<Void>promise().future(), new AtomicLong());
    }

    /** The upstream {@code pg}, whose route {@code POST /pay} has these {@code idempotency} settings. */
    public static Upstream upstream(String idempotency, String... lines) {
        String more = Stream.of(lines).map(line -> "    " + line + "\n").collect(Collectors.joining());
        return PolicyReader.parse("upstreams:\n  pg:\n    url: http://pg.test\n" + more
                        + "    routes: [{match: POST /pay, idempotency: " + idempotency + "}]")
                .upstreams()
                .get("pg");
    }

    public static Call call(String body, String... namesAndValues) {
        MultiMap headers = MultiMap.caseInsensitiveMultiMap();
        for (int i = 0; i < namesAndValues.length; i += 2) {
            headers.add(namesAndValues[i], namesAndValues[i + 1]);
        }
        Message message = new Message(HttpMethod.POST, "/pay", headers, Buffer.buffer(body), "checkout", Map.of());
        return new Call(
                "c1", message, null, Priority.NORMAL, 0, new CallerPresence(), List.of(), false, new CallTrace());
    }
}
