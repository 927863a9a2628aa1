package dev.sluice.admin.overview;

import dev.sluice.admin.FleetQuery;
import dev.sluice.cluster.Fleet;
import dev.sluice.core.Loop;
import dev.sluice.redis.RedisLinks;
import dev.sluice.status.LenientJson;
import dev.sluice.status.ReplicaStatus;
import io.quarkus.runtime.StartupEvent;
import io.vertx.core.Future;
import io.vertx.core.json.JsonObject;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.stream.Stream;

/** Asks every replica for its status and its last seconds of time series. On the coordinator. */
@Singleton
public final class FleetSurvey {
    private final StatusCollector status;
    private final SeriesRecorder recorder;
    private final Loop loop;
    private final FleetQuery query;

    FleetSurvey(StatusCollector status, SeriesRecorder recorder, RedisLinks links, Loop loop, Fleet fleet) {
        this.status = status;
        this.recorder = recorder;
        this.loop = loop;
        this.query = new FleetQuery("survey", links.state(), loop, fleet.replicaId());
    }

    void start(@Observes StartupEvent started) {
        query.serve(question -> new JsonObject()
                .put("now", loop.epochMillis())
                .put("status", status.now().toJson())
                .put("series", recorder.last((int) question.whole("seconds")).toJson()));
    }

    /** This replica's own report, then those that come in time. It never fails. */
    public Future<List<ReplicaReport>> ask(int seconds) {
        ReplicaReport own = new ReplicaReport(status.now(), recorder.last(seconds));
        return query.ask(JsonObject.of("seconds", seconds), own.status().seats())
                .map(others -> Stream.concat(
                                Stream.of(own), others.answers().stream().map(this::read))
                        .toList());
    }

    private ReplicaReport read(LenientJson answer) {
        // Whole seconds only: a smaller difference may be just the time that the answer took.
        long skew = (loop.epochMillis() - answer.whole("now")) / 1000;
        return new ReplicaReport(
                ReplicaStatus.fromJson(answer.object("status")),
                TimeSeries.fromJson(answer.object("series")).shifted(skew));
    }
}
