package dev.sluice.idempotency.store;

import dev.sluice.idempotency.record.IdempotencyRecord;
import io.vertx.core.Future;
import java.util.List;

/** A store that passes on whatever a subclass does not change. */
public abstract class ForwardingRecordStore implements RecordStore {
    protected abstract RecordStore delegate();

    @Override
    public long now() {
        return delegate().now();
    }

    @Override
    public String epoch() {
        return delegate().epoch();
    }

    @Override
    public boolean hasLostNothingSince(String earlier) {
        return delegate().hasLostNothingSince(earlier);
    }

    @Override
    public long deadlineMillis() {
        return delegate().deadlineMillis();
    }

    @Override
    public boolean isRestored() {
        return delegate().isRestored();
    }

    @Override
    public boolean isDurable() {
        return delegate().isDurable();
    }

    @Override
    public boolean missedWithin(long millis) {
        return delegate().missedWithin(millis);
    }

    @Override
    public Future<List<Boolean>> renew(List<IdempotencyRecord> running) {
        return delegate().renew(running);
    }

    @Override
    public Future<Backlog> poll() {
        return delegate().poll();
    }

    @Override
    public Future<List<String>> due(String list, long until, long offset, int limit) {
        return delegate().due(list, until, offset, limit);
    }

    @Override
    public Future<List<String>> unknownIds(long offset, int limit) {
        return delegate().unknownIds(offset, limit);
    }
}
