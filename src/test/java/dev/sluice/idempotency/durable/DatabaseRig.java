package dev.sluice.idempotency.durable;

import dev.sluice.core.Coordinator;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.postgres.PostgresUrl;
import dev.sluice.postgres.RecordsDatabase;
import dev.sluice.testing.Await;
import dev.sluice.testing.Loops;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.vertx.core.Future;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;

/** One replica's connections to a real PostgreSQL, without Quarkus. */
final class DatabaseRig implements AutoCloseable {
    final Coordinator loop = new Coordinator(Loops.VERTX);
    final MeterRegistry meters = new SimpleMeterRegistry();
    final List<String> events = new CopyOnWriteArrayList<>();
    final RecordsDatabase database;

    private final GroupCommit commits;

    DatabaseRig(String url) {
        database = new RecordsDatabase(
                Loops.VERTX, loop, PostgresUrl.parse(url), (kind, upstream, text) -> events.add(text), meters);
        commits = new GroupCommit(loop, database, meters);
    }

    RecordStore store(String upstream) {
        return new PostgresRecordStore(upstream, database, commits);
    }

    <T> T await(Supplier<Future<T>> work) {
        Await.until("the first check has ended", () -> database.isUp() || !events.isEmpty());
        return Await.result(loop.submit(work));
    }

    @Override
    public void close() {
        loop.execute(database::close);
    }
}
