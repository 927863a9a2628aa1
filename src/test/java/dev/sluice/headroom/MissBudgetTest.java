package dev.sluice.headroom;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.PolicyChange;
import dev.sluice.headroom.probe.LoadProbe;
import dev.sluice.policy.model.HeadroomSettings;
import dev.sluice.policy.parse.PolicyReader;
import dev.sluice.testing.FakeLoop;
import dev.sluice.testing.FixedFleet;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MissBudgetTest {
    private static final String PROBED = "capacity: 2000/s, load: {postgres: 'postgresql://db.test/shop'}";

    private final FakeLoop loop = new FakeLoop();
    private final List<String> events = new ArrayList<>();
    private Future<LoadProbe.Reading> reading = Future.failedFuture(new LoadProbe.Failure("Away."));
    private int open;
    private final MissBudget budget = new MissBudget(
            "shop",
            loop,
            new FixedFleet(2),
            (kind, upstream, text) -> events.add(text),
            (load, misses) -> load instanceof HeadroomSettings.Fixed ? null : new Scripted());

    static HeadroomSettings headroom(String keys) {
        return PolicyReader.parse("upstreams: {shop: {url: 'http://shop.test', headroom: {" + keys + "}}}")
                .upstreams()
                .get("shop")
                .headroom();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            capacity: 2000/s, load: 850/s                      | 1150
            capacity: 2000/s, load: 850/s, queries-per-call: 5 | 230
            capacity: 120000/min, load: 850/s                  | 1150
            capacity: 30/min                                   | 0.5
            capacity: 100/s, load: 850/s                       | 0
            """)
    void theBudgetIsWhatTheLoadLeaves(String keys, String calls) {
        follow(headroom(keys));
        loop.advance(60_000);
        assertThat(budget.report().toJson().getValue("budget")).hasToString(calls);
        assertThat(budget.share()).isEqualTo(Double.parseDouble(calls) / 2);
    }

    @Test
    void anUnmeasuredDatabaseGetsATenthOfItsCapacity() {
        follow(headroom(PROBED));
        loop.advance(60_000);
        assertThat(budget.total()).isEqualTo(200);
        assertThat(budget.report().toJson().getValue("load")).isNull();
        assertThat(budget.report().toJson().getString("probe-error")).isEqualTo("Away.");
        assertThat(events).hasSize(1);
    }

    @Test
    void aFailingProbeHoldsTheBudgetAndThenHalvesIt() {
        reading = Future.succeededFuture(new LoadProbe.Reading(850, 0));
        follow(headroom(PROBED));
        reading = Future.failedFuture(new LoadProbe.Failure("Away."));
        loop.advance(LoadEstimate.STALE_READING_MILLIS);
        assertThat(budget.total()).isEqualTo(1150);
        loop.advance(2000);
        assertThat(budget.total()).isEqualTo(575);

        reading = Future.succeededFuture(new LoadProbe.Reading(500, 0));
        loop.advance(1000);
        assertThat(budget.total()).isEqualTo(1500);
        assertThat(events).hasSize(2);
    }

    @Test
    void aReloadKeepsTheProbeOrStartsTheNextFromTheLastLoad() {
        follow(headroom("capacity: 2000/s, load: 1900/s"));
        loop.advance(60_000);
        follow(headroom(PROBED));
        assertThat(budget.total()).isEqualTo(100);
        follow(headroom(PROBED.replace("2000", "2100")));
        assertThat(budget.total()).isEqualTo(200);
        assertThat(open).isEqualTo(1);
        follow(headroom("capacity: 2000/s"));
        loop.advance(5000);
        assertThat(budget.total()).isEqualTo(2000);
        assertThat(open).isZero();
    }

    private final class Scripted implements LoadProbe {
        Scripted() {
            open++;
        }

        @Override
        public long periodMillis() {
            return 1000;
        }

        @Override
        public Future<Reading> read() {
            return reading;
        }

        @Override
        public void close() {
            open--;
        }
    }

    private void follow(HeadroomSettings settings) {
        PolicyChange change = new PolicyChange();
        budget.prepare(settings, change);
        change.commit();
    }
}
