package dev.sluice.idempotency.claim;

import dev.sluice.core.Loop;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.KeyPhase;
import dev.sluice.idempotency.store.RecordJournal;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.idempotency.store.StoredRecord;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Claims that the store may have made although its reply never came, and whose calls were not sent. Each is withdrawn
 * once it can no longer be made. One too many is left to lapse.
 */
final class UnconfirmedClaims {
    private static final int MOST = 20_000;
    private static final long RETRY_MILLIS = 250;

    private record Unconfirmed(String id, String owner, long finalAt) {}

    private final Loop loop;
    private final RecordJournal journal;
    private final Deque<Unconfirmed> claims = new ArrayDeque<>();

    UnconfirmedClaims(Loop loop, RecordJournal journal) {
        this.loop = loop;
        this.journal = journal;
    }

    void add(IdempotencyRecord claim) {
        if (claims.size() < MOST) {
            claims.add(new Unconfirmed(
                    claim.id(),
                    claim.claim().owner(),
                    loop.millis() + journal.store().deadlineMillis()));
            if (claims.size() == 1) {
                loop.schedule(RETRY_MILLIS, this::withdrawSome);
            }
        }
    }

    int size() {
        return claims.size();
    }

    private void withdrawSome() {
        List<Unconfirmed> batch = claims.stream()
                .takeWhile(claim -> claim.finalAt < loop.millis())
                .limit(RecordStore.BATCH)
                .toList();
        Set<String> owners = batch.stream().map(Unconfirmed::owner).collect(Collectors.toSet());
        RecordStore store = journal.store();
        store.find(batch.stream().map(Unconfirmed::id).toList(), false).onComplete(found -> {
            if (found.succeeded()) {
                found.result().stream()
                        .map(StoredRecord::record)
                        .filter(record -> owners.contains(record.claim().owner()))
                        .filter(record -> record.phase() == KeyPhase.CLAIMED || record.phase() == KeyPhase.UNKNOWN)
                        .forEach(record -> journal.write(record.withdrawn(store.now())));
                batch.forEach(done -> claims.remove());
            }
            if (!claims.isEmpty()) {
                loop.schedule(RETRY_MILLIS, this::withdrawSome);
            }
        });
    }
}
