package dev.sluice.cache.load;

import dev.sluice.cache.http.CacheResult;
import dev.sluice.status.CacheStatus;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.search.Search;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What the cache has done for one upstream, for the metrics and the status. Counted on any thread. */
public final class CacheMeters {
    private static final int RECENT_SECONDS = 10;
    private static final List<CacheResult> RESULTS = List.of(CacheResult.values());
    private static final List<Duration> STALE_AGES = Stream.of(1, 10, 60, 300, 1800, 3600, 86_400)
            .map(Duration::ofSeconds)
            .toList();

    /** The meters of one cached route. */
    public static final class RouteCacheMeters {
        private final List<Counter> reads;
        private final Counter refreshes;
        private final Counter refreshFailures;
        private final Timer staleAge;

        private RouteCacheMeters(MeterRegistry registry, Tags tags) {
            reads = RESULTS.stream()
                    .map(result -> registry.counter("sluice.cache.reads", tags.and("result", result.word)))
                    .toList();
            refreshes = registry.counter("sluice.cache.refreshes", tags);
            refreshFailures = registry.counter("sluice.cache.refresh.failures", tags);
            staleAge = Timer.builder("sluice.cache.stale.age")
                    .tags(tags)
                    .serviceLevelObjectives(STALE_AGES.toArray(Duration[]::new))
                    .register(registry);
        }

        // A list indexed by ordinal spares every hit a map lookup.
        @SuppressWarnings("EnumOrdinal")
        private Counter of(CacheResult result) {
            return reads.get(result.ordinal());
        }

        public void count(CacheResult result) {
            of(result).increment();
        }

        public void servedStale(long ageMillis) {
            staleAge.record(ageMillis, TimeUnit.MILLISECONDS);
        }

        public void refreshed(boolean succeeded) {
            refreshes.increment();
            if (!succeeded) {
                refreshFailures.increment();
            }
        }
    }

    private record Totals(long reads, long hits) {}

    private final MeterRegistry registry;
    private final Tags tags;
    private final Counter purges;
    private final Map<String, RouteCacheMeters> routes = new HashMap<>();
    private final Deque<Totals> seconds = new ArrayDeque<>(List.of(new Totals(0, 0)));
    private volatile Totals recent = new Totals(0, 0);
    private volatile int pendingPurges;

    public CacheMeters(MeterRegistry registry, String upstream) {
        this.registry = registry;
        this.tags = Tags.of("upstream", upstream);
        this.purges = registry.counter("sluice.cache.purges", tags);
        Gauge.builder("sluice.cache.amplification", this, CacheMeters::amplification)
                .tags(tags)
                .register(registry);
        Gauge.builder("sluice.cache.pending.purges", this, meters -> meters.pendingPurges)
                .tags(tags)
                .register(registry);
    }

    public void purged() {
        purges.increment();
    }

    /** This and the methods below run on the coordinator. */
    public RouteCacheMeters route(String name) {
        return routes.computeIfAbsent(name, route -> new RouteCacheMeters(registry, tags.and("route", route)));
    }

    public void keepOnly(Set<String> names) {
        if (routes.keySet().retainAll(names)) {
            seconds.clear();
            seconds.add(totals());
            remove(meter -> meter.getTag("route") != null && !names.contains(meter.getTag("route")));
        }
    }

    public void close() {
        remove(meter -> true);
    }

    /** Called once a second. */
    public void tick(int pending) {
        Totals now = totals();
        Totals then = seconds.size() >= RECENT_SECONDS ? seconds.removeFirst() : seconds.getFirst();
        seconds.add(now);
        recent = new Totals(now.reads() - then.reads(), now.hits() - then.hits());
        pendingPurges = pending;
    }

    public CacheStatus report(int pending) {
        Map<String, Long> reads = new LinkedHashMap<>();
        RESULTS.forEach(result -> reads.put(result.word, sum(route -> route.of(result))));
        Totals last = recent;
        return new CacheStatus(
                reads,
                last.reads() == 0 ? null : Math.round(1e4 * last.hits() / last.reads()) / 1e4,
                Math.round(amplification() * 10) / 10.0,
                sum(route -> route.refreshFailures),
                pending);
    }

    /**
     * 1/(1 - hit rate): how many times its present load the origin would get without the cache. A period without a miss
     * counts as having one.
     */
    private double amplification() {
        Totals last = recent;
        return Math.max(1, (double) last.reads() / Math.max(1, last.reads() - last.hits()));
    }

    private Totals totals() {
        long reads = 0;
        long hits = 0;
        for (CacheResult result : RESULTS) {
            long count = sum(route -> route.of(result));
            reads += count;
            hits += result.hit ? count : 0;
        }
        return new Totals(reads, hits);
    }

    private long sum(Function<RouteCacheMeters, Counter> counter) {
        return routes.values().stream()
                .mapToLong(route -> (long) counter.apply(route).count())
                .sum();
    }

    private void remove(Predicate<Meter.Id> gone) {
        Search.in(registry).name(name -> name.startsWith("sluice.cache.")).tags(tags).meters().stream()
                .filter(meter -> gone.test(meter.getId()))
                .forEach(registry::remove);
    }
}
