package dev.sluice.headroom;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.Clock;
import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Loops;
import dev.sluice.testing.Partner;
import dev.sluice.testing.PostgresServer;
import dev.sluice.testing.RedisServer;
import io.vertx.pgclient.PgBuilder;
import io.vertx.sqlclient.Pool;
import io.vertx.sqlclient.PoolOptions;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/**
 * Floods two replicas with misses while Redis is frozen and {@code pgbench} raises and lowers the database's other load.
 * It judges by the clock, so it runs only when named: see docs/cache.md.
 */
class PgbenchExperiment {
    private static final int CAPACITY = 1000;
    private static final int OFFERED = 1200;
    private static final int PHASE_SECONDS = 15;
    private static final int SETTLING_SECONDS = 5;
    private static final int WARM_UP_SECONDS = 20;

    @AutoClose
    private final PostgresServer postgres = new PostgresServer();

    @AutoClose
    private final RedisServer redis = new RedisServer();

    private final Pool database = PgBuilder.pool()
            .with(new PoolOptions().setMaxSize(8))
            .connectingTo(postgres.url("admin"))
            .using(Loops.VERTX)
            .build();

    @AutoClose
    private final Partner origin = new Partner(call -> database.query(PostgresServer.QUERY)
            .execute()
            .onComplete(rows -> call.reply(rows.succeeded() ? 200 : 500, "tea")));

    @AutoClose
    private final Gateway one = gateway();

    @AutoClose
    private final Gateway two = gateway();

    private final AtomicLong offered = new AtomicLong();

    @Test
    void theDatabaseStaysAtItsCapacity() throws IOException {
        Gateway.startAll(one, two);
        long began = Clock.SYSTEM.millis();
        long flood = Loops.VERTX.setPeriodic(5, ignored -> offerUpTo((Clock.SYSTEM.millis() - began) * OFFERED / 1000));
        List<Long> settled = new ArrayList<>();
        try {
            phase(400, WARM_UP_SECONDS);
            redis.freeze();
            for (int load : List.of(400, 750, 150, 500)) {
                settled.addAll(phase(load, PHASE_SECONDS).subList(SETTLING_SECONDS, PHASE_SECONDS));
            }
        } finally {
            Loops.VERTX.cancelTimer(flood);
            database.close();
        }
        assertThat(settled).allSatisfy(total -> assertThat(total).isBetween(CAPACITY * 9L / 10, CAPACITY * 11L / 10));
    }

    private void offerUpTo(long due) {
        while (offered.get() < due) {
            long number = offered.incrementAndGet();
            (number % 2 == 0 ? one : two)
                    .request("GET", "/catalog/products/" + number)
                    .start();
        }
    }

    /** Prints and gives the database's own count of queries in each second. */
    private List<Long> phase(int load, int seconds) throws IOException {
        Process bench = postgres.bench(load, seconds + 5);
        List<Long> totals = new ArrayList<>();
        List<Long> budgets = new ArrayList<>();
        long began = Clock.SYSTEM.millis();
        double[] before = count();
        for (int second = 1; second <= seconds; second++) {
            while (Clock.SYSTEM.millis() < began + second * 1000L) {
                LockSupport.parkNanos(1_000_000);
            }
            double[] after = count();
            totals.add(Math.round((after[0] - before[0]) / (after[1] - before[1])));
            before = after;
            budgets.add(share(one) + share(two));
        }
        bench.destroy();
        System.out.printf("pgbench %d/s%n  budget   %s%n  database %s%n", load, budgets, totals);
        return totals;
    }

    /** The queries so far, and the database's time in seconds. */
    private double[] count() {
        var row = Await.result(database.query(
                                "SELECT last_value::float8, extract(epoch FROM clock_timestamp())::float8 FROM queries")
                        .execute())
                .iterator()
                .next();
        return new double[] {row.getDouble(0), row.getDouble(1)};
    }

    private static long share(Gateway gateway) {
        return gateway.status()
                .getJsonObject("upstreams")
                .getJsonObject("catalog")
                .getJsonObject("headroom")
                .getLong("share");
    }

    private Gateway gateway() {
        return new Gateway("""
                upstreams:
                  catalog:
                    url: %s
                    headroom: {capacity: %d/s, load: {postgres: '%s'}}
                    routes: [{match: GET /**, cache: {ttl: 10min}}]
                """.formatted(origin.url(), CAPACITY, postgres.url("monitor"))).redis(redis.url());
    }
}
