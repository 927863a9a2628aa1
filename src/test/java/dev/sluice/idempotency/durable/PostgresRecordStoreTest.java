package dev.sluice.idempotency.durable;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.idempotency.store.RecordStoreContract;
import dev.sluice.testing.Await;
import dev.sluice.testing.PgBouncer;
import dev.sluice.testing.PostgresServer;
import dev.sluice.testing.Relay;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;

class PostgresRecordStoreTest extends RecordStoreContract {
    private static final PostgresServer POSTGRES = new PostgresServer();
    private static final DatabaseRig DIRECT = new DatabaseRig(POSTGRES.url("admin"));

    private final RecordStore store = DIRECT.store(upstream);

    @AfterAll
    static void stop() throws IOException {
        DIRECT.close();
        POSTGRES.close();
    }

    @Override
    protected RecordStore store() {
        return store;
    }

    @Override
    protected <T> T await(Supplier<Future<T>> work) {
        return DIRECT.await(work);
    }

    @Test
    void aWatchThatWasHeldUpDoesNotVouchForTheTimeSince() {
        var progress = new CopyProgress(upstream, DIRECT.database);
        CopyProgress.CopyState began = await(() -> progress.watch(false, true, "e1", null));
        await(() -> progress.imported(began));
        POSTGRES.sql("UPDATE sluice_copies SET watched_at = 1 WHERE upstream = '" + upstream + "'");
        String heldUp = "SELECT imported_at > 0 FROM sluice_watch('%s', false, NULL, 'e1', NULL, sluice_now() - 10000)";
        assertThat(POSTGRES.sql(heldUp.formatted(upstream))).isEqualTo("t");

        assertThat(await(() -> progress.watch(false, true, "e1", null)).importedAt())
                .isZero();
    }

    @Test
    void replicasThatStartTogetherMigrateOnceAndAgreeOnEachKey() {
        POSTGRES.sql("CREATE SCHEMA together");
        List<DatabaseRig> replicas = Stream.generate(
                        () -> new DatabaseRig(POSTGRES.url("admin") + "?search_path=together"))
                .limit(4)
                .toList();
        try {
            assertEachKeyHasOneWinner(replicas);
            assertThat(replicas)
                    .allSatisfy(replica -> assertThat(replica.events).isEmpty());
            assertThat(POSTGRES.sql("SELECT count(*) FROM together.sluice_migrations"))
                    .isEqualTo("" + 1);
        } finally {
            replicas.forEach(DatabaseRig::close);
        }
    }

    @Test
    void worksBehindPgBouncerInTransactionMode() throws IOException {
        POSTGRES.sql("CREATE DATABASE pooled");
        try (PgBouncer bouncer = new PgBouncer(POSTGRES, "pooled");
                DatabaseRig one = new DatabaseRig(bouncer.url());
                DatabaseRig other = new DatabaseRig(bouncer.url())) {
            assertEachKeyHasOneWinner(List.of(one, other));
            assertThat(one.await(() -> one.store(upstream).poll()).unknown()).isZero();
            assertThat(other.await(() -> other.store(upstream).due("ask", Long.MAX_VALUE, 0, 1)))
                    .isEmpty();
        }
    }

    @Test
    void operationsThatComeTogetherShareACommit() {
        try (DatabaseRig replica = new DatabaseRig(POSTGRES.url("admin"))) {
            assertEachKeyHasOneWinner(List.of(replica));
            assertThat(replica.meters.get("sluice.postgres.commits").timer().count())
                    .isOne();
        }
    }

    @Test
    void aClaimLapsesUnlessItIsRenewed() {
        IdempotencyRecord claimed = claim("a", 1);
        POSTGRES.sql("UPDATE sluice_records SET leased_until = 1 WHERE upstream = '" + upstream + "'");

        assertThat(await(store::poll).silent()).containsExactly("a");
        assertThat(await(() -> store.find(List.of("a"), false)).get(0).hasLapsed())
                .isTrue();
        assertThat(await(() -> store.renew(List.of(claimed, record("a", KeyPhase.CLAIMED, 2)))))
                .containsExactly(false, false);
        assertThat(await(store::poll).silent()).isEmpty();
    }

    @Test
    void aSwapThatReachesTheServerLateStoresNothing() {
        try (Relay relay = new Relay(POSTGRES.port());
                DatabaseRig distant =
                        new DatabaseRig(POSTGRES.url("admin").replace(":" + POSTGRES.port(), ":" + relay.port()))) {
            RecordStore slow = distant.store(upstream);
            distant.await(slow::poll);
            relay.holdRequests();
            assertThatThrownBy(() -> distant.await(() -> slow.compareAndSet(null, record("a", KeyPhase.CLAIMED, 1))))
                    .hasMessageContaining("did not answer in time");
            relay.release();

            Await.until(
                    "it is back",
                    () -> distant.await(() -> slow.poll().map(true).otherwise(false)));
            assertThat(await(() -> store.find(List.of("a"), false))).isEmpty();
        }
    }

    @Test
    void anOldCopyDoesNotComeBackOnceItsSuccessorHasExpired() {
        merge(record("a", KeyPhase.ANSWERED, 2).expiringAt(-1000), record("a", KeyPhase.DEFERRED, 1));

        assertThat(await(() -> store.find(List.of("a"), false))).isEmpty();
    }

    @Test
    void expiredRowsAreDeleted() {
        merge(IntStream.range(0, 1200)
                .mapToObj(i -> record("id" + i, KeyPhase.ANSWERED, 1).expiringAt(i == 0 ? later : -1000))
                .toArray(IdempotencyRecord[]::new));
        DIRECT.loop.execute(new ExpirySweeper(DIRECT.loop, DIRECT.database)::sweep);

        Await.until(
                "only the live row is left",
                () -> POSTGRES.sql("SELECT string_agg(id, ' ') FROM sluice_records WHERE upstream = '" + upstream + "'")
                        .equals("id0"));
    }

    /** Half of the replicas claim in the opposite order, which would deadlock if rows were changed as they come. */
    private void assertEachKeyHasOneWinner(List<DatabaseRig> replicas) {
        replicas.forEach(replica -> Await.until("it is up", replica.database::isUp));
        List<Future<RecordStore.Swap>> swaps = new CopyOnWriteArrayList<>();
        Await.result(Future.all(IntStream.range(0, replicas.size())
                .mapToObj(n -> replicas.get(n).loop.submit(() -> {
                    RecordStore own = replicas.get(n).store(upstream);
                    List<Future<RecordStore.Swap>> claims = IntStream.range(0, 100)
                            .mapToObj(i -> own.compareAndSet(
                                    null, record("id" + (n % 2 == 0 ? i : 99 - i), KeyPhase.CLAIMED, n + 1)))
                            .toList();
                    swaps.addAll(claims);
                    return Future.all(claims);
                }))
                .toList()));
        assertThat(swaps).filteredOn(swap -> swap.result().done()).hasSize(100);
    }
}
