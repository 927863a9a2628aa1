package dev.sluice.admin;

import dev.sluice.call.Loop;
import dev.sluice.redis.Keys;
import dev.sluice.redis.Link;
import dev.sluice.redis.Links;
import io.quarkus.runtime.StartupEvent;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.json.JsonObject;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Request;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Asks every replica for its status and its last seconds, through Pub/Sub. So nothing is stored, Redis has no work while
 * no console is open, and a lost message costs one refresh. On the coordinator.
 */
@Singleton
final class Survey {
    private static final String QUESTIONS = Keys.global("survey");
    private static final long PATIENCE_MILLIS = 700;

    /** One replica's answer, with its series moved to the asker's clock. */
    record Reply(Node status, Series series) {
        String replica() {
            return status.at("replica").text();
        }
    }

    private record Round(List<Reply> replies, Set<String> awaited, Promise<List<Reply>> done) {}

    private final Status status;
    private final Recorder recorder;
    private final @Nullable Link link;
    private final Loop loop;
    private final String inbox = QUESTIONS + ":" + UUID.randomUUID();
    private final Map<Long, Round> rounds = new HashMap<>();
    private long asked;

    Survey(Status status, Recorder recorder, Links links, Loop loop) {
        this.status = status;
        this.recorder = recorder;
        this.link = links.state();
        this.loop = loop;
    }

    void start(@Observes StartupEvent started) {
        Link shared = link;
        if (shared != null) {
            loop.execute(() -> {
                shared.subscribe(QUESTIONS, question -> answer(shared, new Node(new JsonObject(question))));
                shared.subscribe(inbox, answer -> hear(new Node(new JsonObject(answer))));
            });
        }
    }

    /** This replica's own reply, then those that come in time. It never fails. */
    Future<List<Reply>> ask(int seconds) {
        Reply own = new Reply(new Node(status.now()), recorder.last(seconds));
        Set<String> others = own.status().at("replicas").items().stream()
                .filter(replica ->
                        !replica.at("self").is(true) && !replica.at("state").is("absent"))
                .map(replica -> replica.at("id").text())
                .collect(Collectors.toCollection(HashSet::new));
        if (link == null || others.isEmpty()) {
            return Future.succeededFuture(List.of(own));
        }
        long number = ++asked;
        Round round = new Round(new ArrayList<>(List.of(own)), others, Promise.promise());
        rounds.put(number, round);
        Runnable cancel = loop.schedule(PATIENCE_MILLIS, () -> finish(number));
        String question = JsonObject.of("inbox", inbox, "round", number, "seconds", seconds)
                .encode();
        link.send(Request.cmd(Command.PUBLISH, QUESTIONS, question)).onFailure(away -> finish(number));
        return round.done().future().onComplete(done -> cancel.run());
    }

    private void answer(Link shared, Node question) {
        String asker = question.at("inbox").text();
        if (!asker.equals(inbox)) {
            JsonObject answer = new JsonObject()
                    .put("round", question.at("round").whole())
                    .put("now", loop.epochMillis())
                    .put("status", status.now())
                    .put(
                            "series",
                            recorder.last((int) question.at("seconds").whole()).json());
            shared.send(Request.cmd(Command.PUBLISH, asker, answer.toBuffer()));
        }
    }

    private void hear(Node answer) {
        long number = answer.at("round").whole();
        Round round = rounds.get(number);
        // Channels span Redis's databases, so another deployment's replicas may answer too.
        if (round == null
                || !round.awaited().remove(answer.at("status").at("replica").text())) {
            return;
        }
        // Below a second, the difference may be only the time on the way.
        long skew = (loop.epochMillis() - answer.at("now").whole()) / 1000;
        round.replies()
                .add(new Reply(
                        answer.at("status"), Series.parse(answer.at("series")).shifted(skew)));
        if (round.awaited().isEmpty()) {
            finish(number);
        }
    }

    private void finish(long number) {
        Round round = rounds.remove(number);
        if (round != null) {
            round.done().complete(round.replies());
        }
    }
}
