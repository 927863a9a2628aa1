package dev.sluice.admin.overview;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.status.LenientJson;
import dev.sluice.status.ReplicaStatus;
import dev.sluice.testing.FakeLoop;
import io.vertx.core.json.JsonObject;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TimeSeriesTest {
    private final FakeLoop loop = new FakeLoop();
    private long calls;
    private long evictions = 500;
    private final SeriesRecorder recorder = new SeriesRecorder(loop, this::status);

    @Test
    void recordsEachSecondsRiseButNotRedissPast() {
        recorder.start(null);
        calls = 5;
        loop.advance(1010);
        loop.advance(1000);
        calls = 12;
        evictions = 502;
        loop.advance(1000);

        TimeSeries series = recorder.last(10);
        assertThat(series.from()).isEqualTo(FakeLoop.EPOCH / 1000);
        assertThat(series.values().get("pg/calls")).containsExactly(5, 0, 7);
        assertThat(series.values().get(".redis/state-evictions")).containsExactly(0, 0, 2);
    }

    @Test
    void keepsFiveMinutes() {
        recorder.start(null);
        assertThat(recorder.last(10).empty()).isTrue();

        loop.advance(1_000_000);

        TimeSeries series = recorder.last(1000);
        assertThat(series.to() - series.from() + 1).isEqualTo(300);
    }

    @Test
    void addsUpCallsButNotTheUseOfASharedLimit() {
        TimeSeries one =
                new TimeSeries(10, 12, Map.of("pg/calls", new long[] {1, 2, 3}, "pg/limit:50/s", new long[] {7, 8, 9}));
        TimeSeries other = new TimeSeries(
                11, 13, Map.of("pg/calls", new long[] {10, 20, 30}, "pg/limit:50/s", new long[] {9, 8, 7}));

        TimeSeries all = TimeSeries.merge(List.of(one, TimeSeries.fromJson(new LenientJson(other.toJson()))));

        assertThat(all.from()).isEqualTo(11);
        assertThat(all.values().get("pg/calls")).containsExactly(12, 23);
        assertThat(all.values().get("pg/limit:50/s")).containsExactly(9, 9);
    }

    @Test
    void aNewOrStalledReplicaDoesNotCutTheOthersShort() {
        long[] ones = new long[20];
        Arrays.fill(ones, 1);
        TimeSeries old = new TimeSeries(1, 20, Map.of("pg/calls", ones));
        TimeSeries young = new TimeSeries(20, 20, Map.of("pg/calls", new long[] {5}));
        TimeSeries stalled = new TimeSeries(1, 1, Map.of("pg/calls", new long[] {2}));

        assertThat(TimeSeries.merge(List.of(old, young, stalled)).values().get("pg/calls"))
                .hasSize(20)
                .startsWith(3, 1)
                .endsWith(1, 6);
    }

    private ReplicaStatus status() {
        return ReplicaStatus.fromJson(new LenientJson(new JsonObject("""
        {"upstreams": {"pg": {"traffic": {"calls": %d}}}, "redis": {"state": {"version": "7", "evictions": %d}}}
        """.formatted(calls, evictions))));
    }
}
