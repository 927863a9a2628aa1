package dev.sluice.usage;

import dev.sluice.call.Digest;
import dev.sluice.call.Drainable;
import dev.sluice.call.Loop;
import dev.sluice.redis.Link;
import dev.sluice.redis.Links;
import dev.sluice.redis.Unsettled;
import io.quarkus.runtime.StartupEvent;
import io.vertx.core.Future;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Daily usage: writes this replica's counts back to Redis, and reads those of all. On the coordinator. */
@Singleton
public final class Usage implements Drainable {
    public static final int KEPT_DAYS = 40;
    private static final long FLUSH_MILLIS = 2000;

    private final Ledger ledger;
    private final @Nullable Link link;
    private final Loop loop;
    private final String process = Digest.of(UUID.randomUUID().toString()).substring(0, 12);
    private final Map<Tally, WriteBack> writers = new HashMap<>();
    private Future<Void> flush = Future.succeededFuture();

    @Inject
    Usage(Ledger ledger, Links links, Loop loop) {
        this(ledger, links.state(), loop);
    }

    Usage(Ledger ledger, @Nullable Link link, Loop loop) {
        this.ledger = ledger;
        this.link = link;
        this.loop = loop;
    }

    void start(@Observes StartupEvent started) {
        loop.schedule(FLUSH_MILLIS, this::tick);
    }

    public LocalDate today() {
        return ledger.today();
    }

    /**
     * Reads the days from {@code from} to {@code to} that are still kept. While Redis is away, the report holds this
     * process's own counts and says that it is partial.
     */
    public Future<Report> read(LocalDate from, LocalDate to, @Nullable String upstream) {
        List<LocalDate> days = today().minusDays(KEPT_DAYS)
                .datesUntil(today().plusDays(1))
                .filter(day -> !day.isBefore(from) && !day.isAfter(to))
                .toList();
        Predicate<String> wanted = name -> upstream == null || upstream.equals(name);
        Link shared = link;
        if (shared == null) {
            return Future.succeededFuture(new Report(remembered(days, wanted), false));
        }
        Future<Void> written = flush();
        return written.transform(ended -> new RedisUsage(shared).read(days, wanted))
                .map(summaries -> new Report(summaries, written.failed()))
                .otherwise(away -> new Report(remembered(days, wanted), true));
    }

    @Override
    public Future<Void> drain() {
        // One late reply should not cost the last seconds of a process.
        return flush().recover(late -> flush()).otherwiseEmpty();
    }

    private void tick() {
        LocalDate today = today();
        for (Tally tally : ledger.tallies()) {
            if (tally.day.isBefore(today.minusDays(KEPT_DAYS))) {
                forget(tally);
            } else {
                tally.entries.thin(tally.day.isBefore(today) ? Tally.HOTTEST : HotEntries.CAPACITY / 2);
            }
        }
        flush().onComplete(ended -> loop.schedule(FLUSH_MILLIS, this::tick));
    }

    /** Starts after the flush that is under way, which may have missed the latest calls. */
    private Future<Void> flush() {
        Link shared = link;
        if (shared != null) {
            flush = flush.transform(before -> Future.join(ledger.tallies().stream()
                            .map(tally -> write(tally, shared))
                            .toList())
                    .mapEmpty());
        }
        return flush;
    }

    private Future<Void> write(Tally tally, Link shared) {
        if (!shared.available()) {
            return Future.failedFuture(new Unsettled());
        }
        return writers.computeIfAbsent(tally, absent -> new WriteBack(tally, shared, loop, process))
                .flush()
                .onSuccess(stored -> {
                    // Today and yesterday stay, to be put back if Redis loses them.
                    if (tally.day.isBefore(today().minusDays(1))) {
                        forget(tally);
                    }
                });
    }

    private void forget(Tally tally) {
        ledger.forget(tally);
        writers.remove(tally);
    }

    private List<Summary> remembered(List<LocalDate> days, Predicate<String> wanted) {
        return ledger.tallies().stream()
                .filter(tally -> days.contains(tally.day) && wanted.test(tally.upstream))
                .map(Tally::summary)
                .toList();
    }
}
