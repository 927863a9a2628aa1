package dev.sluice.telemetry.usage;

import dev.sluice.core.Digest;
import dev.sluice.core.Drainable;
import dev.sluice.core.Loop;
import dev.sluice.redis.RedisLink;
import dev.sluice.redis.RedisLinks;
import dev.sluice.redis.RedisNotReady;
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
public final class UsageService implements Drainable {
    public static final int KEPT_DAYS = 40;
    private static final long FLUSH_MILLIS = 2000;

    private final UsageCounter counter;
    private final @Nullable RedisLink link;
    private final Loop loop;
    private final String process = Digest.of(UUID.randomUUID().toString()).substring(0, 12);
    private final Map<DailyUsage, RedisUsageWriter> writers = new HashMap<>();
    private Future<Void> flush = Future.succeededFuture();

    @Inject
    UsageService(UsageCounter counter, RedisLinks links, Loop loop) {
        this(counter, links.state(), loop);
    }

    UsageService(UsageCounter counter, @Nullable RedisLink link, Loop loop) {
        this.counter = counter;
        this.link = link;
        this.loop = loop;
    }

    void start(@Observes StartupEvent started) {
        loop.schedule(FLUSH_MILLIS, this::tick);
    }

    public LocalDate today() {
        return counter.today();
    }

    /**
     * Reads the days from {@code from} to {@code to} that are still kept. While Redis is away, the report holds this
     * process's own counts and says that it is partial.
     */
    public Future<UsageReport> read(LocalDate from, LocalDate to, @Nullable String upstream) {
        List<LocalDate> days = today().minusDays(KEPT_DAYS)
                .datesUntil(today().plusDays(1))
                .filter(day -> !day.isBefore(from) && !day.isAfter(to))
                .toList();
        Predicate<String> wanted = name -> upstream == null || upstream.equals(name);
        RedisLink shared = link;
        if (shared == null) {
            return Future.succeededFuture(new UsageReport(fromMemory(days, wanted), false));
        }
        Future<Void> written = flush();
        return written.transform(ended -> new RedisUsageReader(shared).read(days, wanted))
                .map(summaries -> new UsageReport(summaries, written.failed()))
                .otherwise(away -> new UsageReport(fromMemory(days, wanted), true));
    }

    @Override
    public Future<Void> drain() {
        // A second try, so that one timeout does not lose this process's last counts.
        return flush().recover(late -> flush()).otherwiseEmpty();
    }

    private void tick() {
        LocalDate today = today();
        for (DailyUsage usage : counter.dailyUsages()) {
            if (usage.day.isBefore(today.minusDays(KEPT_DAYS))) {
                forget(usage);
            } else {
                usage.entries.trim(usage.day.isBefore(today) ? DailyUsage.HOTTEST : HotEntries.CAPACITY / 2);
            }
        }
        flush().onComplete(ended -> loop.schedule(FLUSH_MILLIS, this::tick));
    }

    /** Starts after the flush that is under way, which may have missed the latest calls. */
    private Future<Void> flush() {
        RedisLink shared = link;
        if (shared != null) {
            flush = flush.transform(before -> Future.join(counter.dailyUsages().stream()
                            .map(usage -> write(usage, shared))
                            .toList())
                    .mapEmpty());
        }
        return flush;
    }

    private Future<Void> write(DailyUsage usage, RedisLink shared) {
        if (!shared.available()) {
            return Future.failedFuture(new RedisNotReady());
        }
        return writers.computeIfAbsent(usage, absent -> new RedisUsageWriter(usage, shared, loop, process))
                .flush()
                .onSuccess(stored -> {
                    // Today and yesterday stay, to be written again if Redis loses them.
                    if (usage.day.isBefore(today().minusDays(1))) {
                        forget(usage);
                    }
                });
    }

    private void forget(DailyUsage usage) {
        counter.forget(usage);
        writers.remove(usage);
    }

    private List<UsageSummary> fromMemory(List<LocalDate> days, Predicate<String> wanted) {
        return counter.dailyUsages().stream()
                .filter(usage -> days.contains(usage.day) && wanted.test(usage.upstream))
                .map(DailyUsage::summary)
                .toList();
    }
}
