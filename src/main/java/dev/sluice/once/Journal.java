package dev.sluice.once;

import dev.sluice.call.Loop;
import dev.sluice.once.Receipt.State;
import dev.sluice.redis.Keeper;
import dev.sluice.redis.Lease;
import dev.sluice.redis.Link;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What this replica has recorded, kept so that it can be written again: when a write has failed, and when Redis has
 * lost it. On a single node the shelf is the store, and no write fails. On the coordinator only.
 */
final class Journal implements Keeper {
    private static final long RETRY_MILLIS = 250;
    private static final int BATCH = 100;
    private static final int BATCH_BYTES = 512 * 1024;
    private static final int MOST_DOUBTS = 20_000;
    private static final int REFRESHED_AT_ONCE = 50;

    /** A claim that got no reply. It may still run until {@code safeAt}. */
    private record Doubt(String upstream, String id, String owner, long safeAt) {}

    private final Loop loop;
    private final ReceiptStore store;
    private final Shelf shelf;
    private final @Nullable Link link;
    private final Map<String, Set<String>> unsaved = new HashMap<>();
    private final Map<String, Deque<Doubt>> doubts = new HashMap<>();
    private final Set<String> retrying = new HashSet<>();
    private int refreshed;

    Journal(Loop loop, ReceiptStore store, Shelf shelf, @Nullable Link link) {
        this.loop = loop;
        this.store = store;
        this.shelf = shelf;
        this.link = link;
    }

    @Nullable
    Receipt recall(String id) {
        return shelf.get(id);
    }

    /** Notes what the store already has. */
    void remember(Receipt receipt) {
        if (link != null) {
            shelf.put(receipt);
            shelf.forgetOldest();
        }
    }

    /** Completes after the first attempt, and never fails: later ones follow until the store has it. */
    Future<Void> write(Receipt receipt) {
        remember(receipt);
        return store.put(List.of(receipt)).otherwise(failure -> {
            unsaved(receipt.upstream()).add(receipt.id());
            retryLater(receipt.upstream());
            if (receipt.state() == State.FREE) {
                // A full shelf drops freed keys first.
                doubt(new Doubt(receipt.upstream(), receipt.id(), receipt.owner(), loop.millis()));
            }
            return null;
        });
    }

    /** Withdraws a claim that may have been made without this replica hearing of it. One too many turns unknown. */
    void doubt(Key key, Lease lease) {
        if (link != null) {
            doubt(new Doubt(key.upstream(), key.id(), lease.owner(), loop.millis() + link.deadlineMillis()));
        }
    }

    private void doubt(Doubt doubt) {
        Deque<Doubt> waiting = doubts(doubt.upstream());
        if (waiting.size() < MOST_DOUBTS) {
            waiting.add(doubt);
            retryLater(doubt.upstream());
        }
    }

    @Override
    public Future<Void> writeBack(String upstream, boolean lost) {
        if (lost) {
            Stream.of(State.values())
                    .flatMap(shelf::in)
                    .filter(receipt -> receipt.upstream().equals(upstream))
                    .forEach(receipt -> unsaved(upstream).add(receipt.id()));
        }
        return save(upstream).onFailure(failure -> retryLater(upstream));
    }

    /** How many records and withdrawals Redis has yet to hear of. */
    int owed() {
        return Stream.concat(unsaved.values().stream(), doubts.values().stream())
                .mapToInt(Collection::size)
                .sum();
    }

    /** Drops what has expired, and learns what became of some unknown outcomes, lest a write-back bring them back. */
    void tidy() {
        shelf.dropExpired();
        unsaved.values().forEach(ids -> ids.removeIf(id -> shelf.get(id) == null));
        List<Receipt> some =
                shelf.in(State.UNKNOWN).skip(refreshed).limit(REFRESHED_AT_ONCE).toList();
        refreshed = some.size() < REFRESHED_AT_ONCE ? 0 : refreshed + some.size();
        some.forEach(old -> store.find(old.upstream(), old.id())
                .onSuccess(found ->
                        found.filter(now -> now.state().after(State.UNKNOWN)).ifPresent(this::remember)));
    }

    private void retryLater(String upstream) {
        if (retrying.add(upstream)) {
            loop.schedule(
                    RETRY_MILLIS,
                    () -> save(upstream)
                            .compose(saved -> withdraw(doubts(upstream)))
                            .onComplete(ignored -> {
                                retrying.remove(upstream);
                                if (!unsaved(upstream).isEmpty()
                                        || !doubts(upstream).isEmpty()) {
                                    retryLater(upstream);
                                }
                            }));
        }
    }

    private Future<Void> save(String upstream) {
        Promise<Void> saved = Promise.promise();
        saveBatch(unsaved(upstream), saved);
        return saved.future();
    }

    // An id leaves the set only once the store has what the shelf holds for it, so an empty set means all is saved.
    private void saveBatch(Set<String> ids, Promise<Void> saved) {
        List<Receipt> batch = new ArrayList<>();
        long bytes = 0;
        for (Iterator<String> next = ids.iterator(); next.hasNext() && batch.size() < BATCH && bytes < BATCH_BYTES; ) {
            Receipt receipt = shelf.get(next.next());
            if (receipt == null) {
                next.remove();
            } else {
                batch.add(receipt);
                bytes += receipt.answer().length() + receipt.call().length();
            }
        }
        if (batch.isEmpty()) {
            saved.complete();
            return;
        }
        store.put(batch)
                .onComplete(
                        done -> {
                            batch.stream()
                                    .filter(sent -> sent.equals(shelf.get(sent.id())))
                                    .forEach(sent -> ids.remove(sent.id()));
                            saveBatch(ids, saved);
                        },
                        saved::fail);
    }

    private Future<Void> withdraw(Deque<Doubt> waiting) {
        List<Doubt> due = waiting.stream()
                .takeWhile(doubt -> doubt.safeAt() < loop.millis())
                .limit(5L * BATCH)
                .toList();
        return Future.all(due.stream().map(this::withdraw).toList()).map(done -> {
            due.forEach(waiting::remove);
            return null;
        });
    }

    private Future<Void> withdraw(Doubt doubt) {
        return store.find(doubt.upstream(), doubt.id())
                .compose(found -> found.filter(claim -> claim.owner().equals(doubt.owner())
                                && !claim.state().after(State.UNKNOWN))
                        .map(claim -> write(claim.withdrawn()))
                        .orElseGet(Future::succeededFuture));
    }

    private Set<String> unsaved(String upstream) {
        return unsaved.computeIfAbsent(upstream, name -> new LinkedHashSet<>());
    }

    private Deque<Doubt> doubts(String upstream) {
        return doubts.computeIfAbsent(upstream, name -> new ArrayDeque<>());
    }
}
