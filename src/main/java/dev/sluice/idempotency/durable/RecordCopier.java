package dev.sluice.idempotency.durable;

import dev.sluice.cluster.Fleet;
import dev.sluice.core.Loop;
import dev.sluice.idempotency.durable.CopyProgress.CopyState;
import dev.sluice.redis.RedisLink;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.Optional;

/**
 * Keeps one upstream's records whole in both stores, and so decides when Redis need no longer be asked.
 *
 * <p>A replica without {@code SLUICE_RECORDS_URL} knows only Redis. While one has a seat, Redis's records are imported
 * again and again; the first import that begins after the last has left is final. The other way, whatever Redis has lost
 * or missed is exported to it, for such a replica may come back at any time.
 */
final class RecordCopier {
    private static final long WATCH_MILLIS = 500;
    private static final long PAGE_GAP_MILLIS = 20;

    /** For how long an export may hold up this replica's return to Redis, and with that a new replica's first claim. */
    private static final long EXPORT_WAIT_MILLIS = 1000;

    private final String upstream;
    private final Loop loop;
    private final Fleet fleet;
    private final RedisLink link;
    private final Future<Void> redisTried;
    private final CopyProgress progress;
    private final RedisImport redisImport;
    private final RedisMirror mirror;
    private CopyState state = CopyState.UNREAD;
    private Future<Void> watching = Future.succeededFuture();
    private Future<?> importing = Future.succeededFuture();
    private Future<Void> exporting = Future.succeededFuture();
    private Runnable cancelWatch = () -> {};
    private boolean running;
    private boolean starting = true;
    private boolean sawMixed;
    private boolean sawAbsence;

    RecordCopier(
            String upstream,
            Loop loop,
            Fleet fleet,
            RedisLink link,
            Future<Void> redisTried,
            CopyProgress progress,
            RedisImport redisImport,
            RedisMirror mirror) {
        this.upstream = upstream;
        this.loop = loop;
        this.fleet = fleet;
        this.link = link;
        this.redisTried = redisTried;
        this.progress = progress;
        this.redisImport = redisImport;
        this.mirror = mirror;
    }

    void start() {
        if (!running) {
            running = true;
            watchLater(1);
        }
    }

    void stop() {
        running = false;
        cancelWatch.run();
        state = CopyState.UNREAD;
        starting = true;
    }

    /** Whether Redis may have a key that PostgreSQL lacks, or may be given one. */
    boolean needsRedis() {
        return isMixed() || sawMixed || state.importedAt() == 0;
    }

    /** Whether a replica without the setting has a seat in the last roster. */
    boolean isMixed() {
        boolean mixed = fleet.hasReplicaWithoutPostgres(upstream);
        sawMixed |= mixed;
        return mixed;
    }

    /** Redis must have this replica's changes before it hears that this replica has seen a new one. */
    void rosterRead() {
        mirror.flush();
    }

    long importedAt() {
        return state.importedAt();
    }

    boolean isRedisComplete() {
        return state.exportFrom() == null && !mirror.hasMissed();
    }

    /** Exports for a moment what Redis lacks. A longer export goes on in the background. Never fails. */
    Future<Void> writeBack(boolean lost) {
        if (lost) {
            mirror.missed(0);
        }
        if (starting || isRedisComplete()) {
            return Future.succeededFuture();
        }
        Promise<Void> done = Promise.promise();
        loop.schedule(EXPORT_WAIT_MILLIS, done::tryComplete);
        watching.transform(earlier -> exporting)
                .transform(earlier -> watch())
                .compose(watched -> exporting)
                .onComplete(ignored -> done.tryComplete());
        return done.future();
    }

    private void watchLater(long millis) {
        cancelWatch.run();
        cancelWatch = loop.schedule(
                millis,
                () -> watch().onComplete(ignored -> {
                    if (running) {
                        watchLater(starting ? WATCH_MILLIS / 5 : WATCH_MILLIS);
                    }
                }));
    }

    private Future<Void> watch() {
        boolean inContact = link.available();
        boolean awaitsRoster = inContact ? fleet.epoch(upstream).isEmpty() : !redisTried.isComplete();
        if (!watching.isComplete() || awaitsRoster) {
            return watching;
        }
        // A replica that is cut off from Redis has only an old roster, which must not hold the others back.
        boolean mixed = (isMixed() || sawMixed) && inContact;
        boolean began = fleet.isRestored(upstream) && !isMixed();
        boolean absence = fleet.cutOffWithin(upstream, 2 * WATCH_MILLIS);
        if (absence && !sawAbsence) {
            mirror.peerMissed();
        }
        sawAbsence = absence;
        Long missedFrom = mirror.takeMissed();
        watching = progress.watch(
                        mixed,
                        starting && inContact,
                        fleet.isRestored(upstream) ? fleet.epoch(upstream) : "",
                        missedFrom)
                .andThen(read -> {
                    if (read.failed()) {
                        Optional.ofNullable(missedFrom).ifPresent(mirror::missed);
                    } else if (running) {
                        state = read.result();
                        starting = false;
                        sawMixed = sawMixed && !mixed;
                        copy(began);
                    }
                })
                .mapEmpty();
        return watching;
    }

    private void copy(boolean mayBeFinal) {
        CopyState began = state;
        if (began.importedAt() == 0 && importing.isComplete() && fleet.isRestored(upstream)) {
            String epoch = fleet.epoch(upstream);
            importing = redisImport
                    .run(() -> running
                            && epoch.equals(fleet.epoch(upstream))
                            && isMixed() != mayBeFinal
                            && state.importedAt() == 0)
                    .compose(whole -> whole && mayBeFinal && !sawMixed
                            ? progress.imported(began).onSuccess(noted -> watchLater(1))
                            : Future.succeededFuture());
        }
        if (began.exportFrom() != null && exporting.isComplete()) {
            exporting = Future.future(done -> export(began, began.exportCursor(), done));
        }
    }

    private void export(CopyState began, String cursor, Promise<Void> done) {
        if (!running || !mirror.canWrite()) {
            done.complete();
            return;
        }
        progress.unexported(began, cursor)
                .compose(page -> {
                    String last = page.isEmpty()
                            ? ""
                            : page.get(page.size() - 1).record().id();
                    return mirror.write(page)
                            .compose(written -> progress.exported(began, cursor, last))
                            .map(moved -> moved ? last : "");
                })
                .onComplete(next -> {
                    if (next.failed() || next.result().isEmpty()) {
                        done.complete();
                    } else {
                        loop.schedule(PAGE_GAP_MILLIS, () -> export(began, next.result(), done));
                    }
                });
    }
}
