package dev.sluice.once;

import dev.sluice.call.Clock;
import dev.sluice.call.Problem;
import dev.sluice.call.Refusal;
import dev.sluice.once.Receipt.State;
import dev.sluice.redis.Lease;
import dev.sluice.redis.Leases;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A single node's records. It never forgets a key early: when it is full, it takes no new ones. */
final class MemoryReceiptStore implements ReceiptStore {
    private final Clock clock;
    private final Leases leases;
    private final Shelf shelf;
    private final Map<String, Lease> holders = new HashMap<>();
    private final long epochOrigin;

    MemoryReceiptStore(Clock clock, Leases leases, Shelf shelf) {
        this.clock = clock;
        this.leases = leases;
        this.shelf = shelf;
        this.epochOrigin = clock.epochMillis() - clock.millis();
    }

    @Override
    public Lease lease(Key key) {
        return leases.on(key.id(), LEASE_MILLIS);
    }

    @Override
    public Future<Receipt> claim(Key key, Lease lease) {
        Receipt old = read(key.id());
        long stamp = Math.max(epochOrigin + clock.millis(), old == null ? 0 : old.stamp() + 1);
        Receipt claim = key.first(lease.owner(), stamp, stamp, clock.millis());
        if (old != null && old.state() != State.FREE) {
            if (old.state() != State.UNKNOWN || !key.matches(old) || stamp >= old.resendUntil(key.windowMillis())) {
                return Future.succeededFuture(old);
            }
            claim = new Receipt(
                    old.upstream(),
                    old.id(),
                    State.RUNNING,
                    lease.owner(),
                    stamp,
                    old.fingerprint(),
                    old.firstSent(),
                    old.resendUntil(),
                    old.call(),
                    Receipt.NO_ANSWER,
                    claim.expiresAt());
        } else if (shelf.full()) {
            return Future.failedFuture(new Refusal(
                    Problem.OVERLOADED,
                    "This node holds as many idempotency keys as SLUICE_RECORD_MEMORY allows.",
                    10_000));
        }
        Lease lapsed = holders.put(key.id(), lease);
        if (lapsed != null) {
            lapsed.release();
        }
        shelf.put(claim);
        return Future.succeededFuture(claim);
    }

    @Override
    public boolean missedWithin(String upstream, long millis) {
        return false;
    }

    @Override
    public Future<Void> put(List<Receipt> receipts) {
        for (Receipt receipt : receipts) {
            shelf.put(receipt);
            Lease holder = holders.get(receipt.id());
            if (receipt.state() != State.RUNNING
                    && holder != null
                    && holder.owner().equals(receipt.owner())) {
                holders.remove(receipt.id());
                holder.release();
            }
        }
        return Future.succeededFuture();
    }

    @Override
    public Future<Optional<Receipt>> find(String upstream, String id) {
        return Future.succeededFuture(Optional.ofNullable(read(id))
                .filter(receipt -> receipt.upstream().equals(upstream)));
    }

    @Override
    public Future<Long> countUnknown(String upstream) {
        return Future.succeededFuture(unknown(upstream).count());
    }

    @Override
    public Future<List<Receipt>> unknown(String upstream, int offset, int limit) {
        return Future.succeededFuture(
                unknown(upstream).skip(offset).limit(limit).toList());
    }

    private Stream<Receipt> unknown(String upstream) {
        return Stream.concat(shelf.in(State.UNKNOWN), shelf.in(State.RUNNING).map(this::checked))
                .filter(receipt ->
                        receipt.state() == State.UNKNOWN && receipt.upstream().equals(upstream));
    }

    private @Nullable Receipt read(String id) {
        Receipt receipt = shelf.get(id);
        return receipt == null ? null : checked(receipt);
    }

    private Receipt checked(Receipt receipt) {
        Lease holder = holders.get(receipt.id());
        boolean lapsed = receipt.state() == State.RUNNING && (holder == null || !holder.held());
        return lapsed ? receipt.as(State.UNKNOWN, receipt.expiresAt()) : receipt;
    }
}
