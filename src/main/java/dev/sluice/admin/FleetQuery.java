package dev.sluice.admin;

import dev.sluice.core.Loop;
import dev.sluice.redis.RedisKeys;
import dev.sluice.redis.RedisLink;
import dev.sluice.status.LenientJson;
import dev.sluice.status.SeatStatus;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Puts a question to the other replicas and collects their answers. Nothing is stored, so Redis has no work while nobody
 * asks, and a lost message costs one answer. On the coordinator.
 */
public final class FleetQuery {
    private static final long TIMEOUT_MILLIS = 700;

    /** The answers that came in time, and the ids of the replicas whose answers did not. */
    public record FleetAnswers(List<LenientJson> answers, Set<String> silent) {}

    private record Round(FleetAnswers collected, Promise<FleetAnswers> done) {}

    private final @Nullable RedisLink link;
    private final Loop loop;
    private final String replica;
    private final String channel;
    private final String inbox;
    private final Map<Long, Round> rounds = new HashMap<>();
    private long lastRound;

    public FleetQuery(String topic, @Nullable RedisLink link, Loop loop, String replica) {
        this.link = link;
        this.loop = loop;
        this.replica = replica;
        this.channel = RedisKeys.global(topic);
        this.inbox = channel + ":" + UUID.randomUUID();
    }

    /** Begins to answer the other replicas' questions with {@code responder}. Any thread may call it, once. */
    public void serve(Function<LenientJson, JsonObject> responder) {
        RedisLink shared = link;
        if (shared == null) {
            return;
        }
        loop.execute(() -> {
            shared.subscribe(inbox, answer -> collect(new LenientJson(new JsonObject(answer))));
            shared.subscribe(channel, text -> {
                LenientJson question = new LenientJson(new JsonObject(text));
                if (!question.text("inbox").equals(inbox)) {
                    JsonObject answer = responder
                            .apply(question)
                            .put("round", question.whole("round"))
                            .put("replica", replica);
                    shared.publish(question.text("inbox"), answer.encode());
                }
            });
        });
    }

    /** Asks those of {@code seats} that are running. It never fails. */
    public Future<FleetAnswers> ask(JsonObject question, List<SeatStatus> seats) {
        Set<String> others = seats.stream()
                .filter(seat -> !seat.self() && !seat.absent())
                .map(SeatStatus::id)
                .collect(Collectors.toCollection(TreeSet::new));
        FleetAnswers collected = new FleetAnswers(new ArrayList<>(), others);
        if (link == null || others.isEmpty()) {
            return Future.succeededFuture(collected);
        }
        long number = ++lastRound;
        Round round = new Round(collected, Promise.promise());
        rounds.put(number, round);
        Runnable cancel = loop.schedule(TIMEOUT_MILLIS, () -> finish(number));
        link.publish(channel, question.put("inbox", inbox).put("round", number).encode())
                .onFailure(away -> finish(number));
        return round.done().future().onComplete(done -> cancel.run());
    }

    private void collect(LenientJson answer) {
        long number = answer.whole("round");
        Round round = rounds.get(number);
        // The first release names itself only inside its status.
        String sender = answer.has("replica")
                ? answer.text("replica")
                : answer.object("status").text("replica");
        // Channels span Redis's databases, so another deployment's replicas may answer too.
        if (round != null && round.collected().silent().remove(sender)) {
            round.collected().answers().add(answer);
            if (round.collected().silent().isEmpty()) {
                finish(number);
            }
        }
    }

    private void finish(long number) {
        Round round = rounds.remove(number);
        if (round != null) {
            round.done().complete(round.collected());
        }
    }
}
