package dev.sluice.headroom;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.headroom.probe.CounterHistory;
import dev.sluice.headroom.probe.LoadProbe;
import dev.sluice.headroom.probe.OwnLoadInQuery;
import dev.sluice.headroom.probe.TransactionRate;
import dev.sluice.policy.model.HeadroomSettings;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Replicas that use all they may, against a model of a database whose statistics run late. */
class FeedbackTest {
    private static final HeadroomSettings SETTINGS =
            MissBudgetTest.headroom("capacity: 2000/s, load: {postgres: 'postgresql://db.test/shop'}");
    private static final int STEP = 10;

    private final List<Replica> replicas = new ArrayList<>();
    private final CounterHistory queries = new CounterHistory(3_600_000);
    private final double[] unpublished = new double[8];
    private double published;
    private double done;
    private long now;

    private static final class Replica {
        final LoadEstimate estimate = new LoadEstimate();
        final TransactionRate postgres = new TransactionRate();
        OwnLoadInQuery prometheus;
        boolean busy = true;
        double misses;
        double rate;
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 5})
    void theBudgetFollowsPostgresWithinFiveSecondsAndStays(int count) {
        join(count, null);
        run(850, 10_000);
        for (int load : List.of(850, 1500, 300, 1000)) {
            run(load, 5000);
            assertBetween(run(load, 30_000), 1800, 2200);
        }
    }

    @Test
    void unevenTrafficStaysWithinTheCapacityAndALatecomerGetsItsPart() {
        join(2, null);
        replicas.get(1).busy = false;
        run(1200, 10_000);
        assertBetween(run(1200, 60_000), 1800, 2200);
        replicas.get(1).busy = true;
        assertBetween(run(1200, 180_000), 1800, 2200);
        assertThat(replicas.get(1).rate).isGreaterThan(300);
    }

    @Test
    void aQueryOverAMinuteDoesNotTurnAFloodIntoBudget() {
        join(1, "sum(rate(queries_total[1m]))");
        replicas.get(0).busy = false;
        run(850, 120_000);
        replicas.get(0).busy = true;
        assertBetween(run(850, 300_000), 1500, 2200);
        assertBetween(run(850, 300_000), 1800, 2200);
    }

    @ParameterizedTest
    @CsvSource({
        "rate(a[1m30s]),90000",
        "rate(a[ 5s ]) + rate(b[2m:10s]),120000",
        "db:queries:rate5m,300000",
        "rate(a[9999d]) + rate(b[99999999y]),3600000",
        "queries_per_second,2000"
    })
    void theRangeIsReadFromTheQuery(String query, long millis) {
        assertThat(OwnLoadInQuery.range(query)).isEqualTo(millis);
    }

    @Test
    void aResetOfTheStatisticsIsNoReading() {
        TransactionRate rate = new TransactionRate();
        for (long at = 0; at < 10_000; at += TransactionRate.PERIOD_MILLIS) {
            LoadProbe.Reading reading = rate.add(at, at % 5000, 0);
            assertThat(reading).isEqualTo(at % 5000 < 2400 ? null : new LoadProbe.Reading(1000, 0));
        }
    }

    private static void assertBetween(List<Double> totals, double least, double most) {
        assertThat(List.of(Collections.min(totals), Collections.max(totals)))
                .allSatisfy(total -> assertThat(total).isBetween(least, most));
    }

    private void join(int count, String query) {
        for (int i = 0; i < count; i++) {
            replicas.add(new Replica());
            replicas.get(i).prometheus = query == null ? null : new OwnLoadInQuery(query);
        }
    }

    /** Gives the database's true rate at each step. */
    private List<Double> run(int load, long millis) {
        List<Double> totals = new ArrayList<>();
        for (long end = now + millis; now < end; now += STEP) {
            double total = load;
            for (Replica replica : replicas) {
                probe(replica);
                replica.rate = replica.busy ? replica.estimate.budget(SETTINGS, now) / replicas.size() : 0;
                replica.misses += replica.rate * STEP / 1000;
                total += replica.rate;
            }
            carry(total * STEP / 1000);
            totals.add(total);
        }
        return totals;
    }

    /** Each backend publishes its count a little over a second after it last did. */
    private void carry(double count) {
        done += count;
        queries.add(now, (long) done);
        for (int i = 0; i < unpublished.length; i++) {
            unpublished[i] += count / unpublished.length;
            if (now % (1000 + STEP * (i + 1)) == 0) {
                published += unpublished[i];
                unpublished[i] = 0;
            }
        }
    }

    private void probe(Replica replica) {
        LoadProbe.Reading reading = null;
        if (replica.prometheus == null && now % TransactionRate.PERIOD_MILLIS == 0) {
            reading = replica.postgres.add(now, (long) published, (long) replica.misses);
        } else if (replica.prometheus != null && now % 1000 == 0) {
            replica.prometheus.count(now, (long) replica.misses);
            // Scraped every 15 s, a minute holds four samples.
            reading = replica.prometheus.reading(now, queries.perSecond(now - now % 15_000, 45_000));
        }
        if (reading != null) {
            replica.estimate.measure(now, reading, 1, 1.0 / replicas.size());
        }
    }
}
