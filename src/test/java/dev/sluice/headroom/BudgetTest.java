package dev.sluice.headroom;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.policy.Headroom;
import dev.sluice.policy.PolicyReader;
import dev.sluice.testing.FakeLoop;
import dev.sluice.testing.FixedFleet;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BudgetTest {
    private static final String PROBED = "capacity: 2000/s, load: {postgres: 'postgresql://db.test/shop'}";

    private final FakeLoop loop = new FakeLoop();
    private final List<String> events = new ArrayList<>();
    private Future<Probe.Reading> reading = Future.failedFuture(new Probe.Failure("Away."));
    private int open;
    private final Budget budget = new Budget(
            "shop",
            loop,
            new FixedFleet(2),
            (kind, upstream, text) -> events.add(text),
            (load, misses) -> load instanceof Headroom.Fixed ? null : new Scripted());

    static Headroom headroom(String keys) {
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
        budget.follow(headroom(keys));
        loop.advance(60_000);
        assertThat(budget.report().getValue("budget")).hasToString(calls);
        assertThat(budget.share()).isEqualTo(Double.parseDouble(calls) / 2);
    }

    @Test
    void anUnmeasuredDatabaseGetsATenthOfItsCapacity() {
        budget.follow(headroom(PROBED));
        loop.advance(60_000);
        assertThat(budget.total()).isEqualTo(200);
        assertThat(budget.report().getValue("load")).isNull();
        assertThat(budget.report().getString("probe-error")).isEqualTo("Away.");
        assertThat(events).hasSize(1);
    }

    @Test
    void aFailingProbeHoldsTheBudgetAndThenHalvesIt() {
        reading = Future.succeededFuture(new Probe.Reading(850, 0));
        budget.follow(headroom(PROBED));
        reading = Future.failedFuture(new Probe.Failure("Away."));
        loop.advance(Estimate.BLIND_MILLIS);
        assertThat(budget.total()).isEqualTo(1150);
        loop.advance(2000);
        assertThat(budget.total()).isEqualTo(575);

        reading = Future.succeededFuture(new Probe.Reading(500, 0));
        loop.advance(1000);
        assertThat(budget.total()).isEqualTo(1500);
        assertThat(events).hasSize(2);
    }

    @Test
    void aReloadKeepsTheProbeOrStartsTheNextFromTheLastLoad() {
        budget.follow(headroom("capacity: 2000/s, load: 1900/s"));
        loop.advance(60_000);
        budget.follow(headroom(PROBED));
        assertThat(budget.total()).isEqualTo(100);
        budget.follow(headroom(PROBED.replace("2000", "2100")));
        assertThat(budget.total()).isEqualTo(200);
        assertThat(open).isEqualTo(1);
        budget.follow(headroom("capacity: 2000/s"));
        loop.advance(5000);
        assertThat(budget.total()).isEqualTo(2000);
        assertThat(open).isZero();
    }

    private final class Scripted implements Probe {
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
}
