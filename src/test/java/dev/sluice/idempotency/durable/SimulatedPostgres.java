package dev.sluice.idempotency.durable;

import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.idempotency.store.StoredRecord;
import dev.sluice.testing.FakeLoop;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** A model of the tables and functions of {@code 1-records.sql}, for one upstream. It keeps every commit. */
public final class SimulatedPostgres {
    private static final long FREE_MILLIS = 60_000;

    /** The record's times are the server's. */
    private record RecordRow(IdempotencyRecord record, long leasedUntil, long changedAt) {}

    private final FakeLoop world;
    private final Map<String, RecordRow> rows = new TreeMap<>();
    private CopyProgress.CopyState copies = new CopyProgress.CopyState(0, 0, null, "", 0);
    private String redisEpoch = "";
    private long watchedAt;
    private long downUntil;
    private long frozenUntil;
    private long lossyUntil;
    private int restarts;

    public SimulatedPostgres(FakeLoop world) {
        this.world = world;
    }

    public void restart(long downMillis) {
        restarts++;
        downUntil = Math.max(downUntil, now() + downMillis);
    }

    public void freeze(long millis) {
        frozenUntil = Math.max(frozenUntil, now() + millis);
    }

    /** For so long, some statements are committed and never answered. */
    public void loseReplies(long millis) {
        lossyUntil = Math.max(lossyUntil, now() + millis);
    }

    public boolean isSound() {
        return isUp() && frozenFor() == 0 && !isLossy();
    }

    public Optional<IdempotencyRecord> record(String id) {
        return Optional.ofNullable(rows.get(id)).map(RecordRow::record).filter(record -> record.expiresAt() > now());
    }

    boolean isUp() {
        return now() >= downUntil;
    }

    boolean isLossy() {
        return now() < lossyUntil;
    }

    long frozenFor() {
        return Math.max(0, frozenUntil - now());
    }

    int restarts() {
        return restarts;
    }

    long now() {
        return world.epochMillis();
    }

    Optional<StoredRecord> find(String id) {
        return record(id).map(record -> new StoredRecord(record, rows.get(id).leasedUntil > now()));
    }

    Stream<StoredRecord> all() {
        return rows.keySet().stream().flatMap(id -> find(id).stream());
    }

    void put(IdempotencyRecord record) {
        boolean brief = record.phase().isFree() && record.phase() != KeyPhase.UNDELIVERED;
        rows.put(
                record.id(),
                new RecordRow(
                        brief ? record.expiringAt(now() + FREE_MILLIS) : record,
                        now() + RecordStore.LEASE_MILLIS,
                        now()));
    }

    boolean renew(IdempotencyRecord claim) {
        if (record(claim.id())
                .filter(held -> held.phase().needsLease() && held.isSameClaimAs(claim))
                .isEmpty()) {
            return false;
        }
        RecordRow held = rows.get(claim.id());
        rows.put(claim.id(), new RecordRow(held.record, now() + RecordStore.LEASE_MILLIS, held.changedAt));
        return held.leasedUntil > now();
    }

    Stream<StoredRecord> changed(long since, String afterId) {
        return all().filter(stored -> stored.record().id().compareTo(afterId) > 0
                && rows.get(stored.record().id()).changedAt >= since);
    }

    CopyProgress.CopyState watch(boolean mixed, long unwatchedMillis, String epoch, Long missed, long seenAt) {
        if (mixed || now() - watchedAt > unwatchedMillis) {
            copies = new CopyProgress.CopyState(
                    0, copies.importRound() + 1, copies.exportFrom(), copies.exportCursor(), copies.exportRound());
        }
        boolean newEpoch = !epoch.isEmpty() && !epoch.equals(redisEpoch);
        if (newEpoch || missed != null) {
            long from = newEpoch ? 0 : Math.min(missed, Objects.requireNonNullElse(copies.exportFrom(), missed));
            copies = new CopyProgress.CopyState(
                    copies.importedAt(), copies.importRound(), from, "", copies.exportRound() + 1);
        }
        redisEpoch = newEpoch ? epoch : redisEpoch;
        watchedAt = Math.max(watchedAt, seenAt);
        return copies;
    }

    boolean imported(long round) {
        boolean current = copies.importRound() == round && copies.importedAt() == 0;
        if (current) {
            copies = new CopyProgress.CopyState(
                    now(), round, copies.exportFrom(), copies.exportCursor(), copies.exportRound());
        }
        return current;
    }

    boolean exported(long round, String from, String to) {
        boolean current =
                copies.exportRound() == round && copies.exportCursor().equals(from) && copies.exportFrom() != null;
        if (current) {
            copies = new CopyProgress.CopyState(
                    copies.importedAt(), copies.importRound(), to.isEmpty() ? null : copies.exportFrom(), to, round);
        }
        return current;
    }
}
