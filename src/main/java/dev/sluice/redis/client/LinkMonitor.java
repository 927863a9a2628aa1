package dev.sluice.redis.client;

import dev.sluice.core.Clock;
import dev.sluice.core.Events;
import dev.sluice.redis.RedisServerInfo;
import dev.sluice.status.RedisStatus;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.smallrye.faulttolerance.api.CircuitBreakerState;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** What one link tells operators: its events, its metrics and its part of the status. */
public final class LinkMonitor {
    private static final Logger LOG = Logger.getLogger(LinkMonitor.class);
    private static final List<CircuitBreakerState> WORST_LAST =
            List.of(CircuitBreakerState.CLOSED, CircuitBreakerState.HALF_OPEN, CircuitBreakerState.OPEN);
    private static final double LATENCY_WEIGHT = 0.1;

    private final String name;
    private final boolean holdsRecords;
    private final Denials denials;
    private final Events events;
    private final MeterRegistry meters;
    private final Tags tags;
    private final Supplier<Collection<RedisPrimary>> primaries;
    private final Timer latency;
    private final Counter ok;
    private final Counter failed;
    private final Counter late;
    private final Counter skipped;
    private final Set<String> warned = new HashSet<>();
    private double recentNanos;

    /** {@code holdsRecords} says whether payment records depend on this Redis. */
    public LinkMonitor(
            String name,
            boolean holdsRecords,
            Clock clock,
            Events events,
            MeterRegistry meters,
            Supplier<Collection<RedisPrimary>> primaries) {
        this.name = name;
        this.holdsRecords = holdsRecords;
        this.denials = new Denials(clock);
        this.events = events;
        this.meters = meters;
        this.tags = Tags.of("redis", name);
        this.primaries = primaries;
        this.latency = Timer.builder("sluice.redis.command.duration")
                .description("Time from sending a command to its reply or its deadline")
                .serviceLevelObjectives(LongStream.of(1, 2, 5, 10, 25, 50, 100, 200, 500)
                        .mapToObj(Duration::ofMillis)
                        .toArray(Duration[]::new))
                .tags(tags)
                .register(meters);
        this.ok = commands("ok");
        this.failed = commands("error");
        this.late = commands("timeout");
        this.skipped = commands("not-sent");
        Stream.of("connected", "disconnected", "moved", "open", "half-open", "closed")
                .forEach(this::transitions);
        gauge(
                "up",
                "1 while every primary is reachable with its breaker closed",
                tags,
                () -> all(RedisPrimary::available) ? 1 : 0);
        for (CircuitBreakerState state : WORST_LAST) {
            gauge(
                    "breaker.state",
                    "1 for the state of the breaker",
                    tags.and("state", name(state)),
                    () -> breaker() == state ? 1 : 0);
        }
        gauge(
                "memory.used.bytes",
                "Memory that the fullest primary uses",
                tags,
                () -> ofFullest(RedisServerInfo::usedMemory));
        gauge(
                "memory.max.bytes",
                "The fullest primary's maxmemory, or 0",
                tags,
                () -> ofFullest(RedisServerInfo::maxMemory));
        gauge("full", "1 while a primary refuses writes for lack of memory", tags, () -> full() ? 1 : 0);
        gauge("warnings", "Settings of the state Redis that put payment records at risk", tags, () -> risks().size());
        FunctionCounter.builder("sluice.redis.evicted.keys", this, LinkMonitor::evictions)
                .description("Keys that the primaries have evicted")
                .tags(tags)
                .register(meters);
    }

    static String name(CircuitBreakerState state) {
        return state.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    void ended(long nanos, @Nullable Throwable failure) {
        latency.record(nanos, TimeUnit.NANOSECONDS);
        recentNanos = recentNanos == 0 ? nanos : recentNanos + LATENCY_WEIGHT * (nanos - recentNanos);
        (failure == null ? ok : failure instanceof TimeoutException ? late : failed).increment();
        if (failure != null) {
            denials.failed(failure);
        }
    }

    public Denials denials() {
        return denials;
    }

    public void skipped() {
        skipped.increment();
    }

    /** Counts a transition and records its event. {@code text} follows "The state Redis" or "The cache Redis". */
    public void changed(String to, String text) {
        transitions(to).increment();
        event(text);
    }

    void event(String text) {
        events.record("redis", null, "The " + name + " Redis " + text);
    }

    void read(RedisServerInfo info) {
        risks(info).forEach(this::warn);
    }

    /** Logs {@code text} once. */
    public void warn(String text) {
        if (warned.add(text)) {
            LOG.warn(text);
        }
    }

    public @Nullable RedisServerInfo fullest() {
        return infos().max(Comparator.comparingDouble(RedisServerInfo::fullness)
                        .thenComparingLong(RedisServerInfo::usedMemory))
                .orElse(null);
    }

    /** {@code notFound} is why no primary is known, if none is. */
    public RedisStatus status(String topology, @Nullable String notFound) {
        Collection<RedisPrimary> now = primaries.get();
        String error = now.isEmpty()
                ? notFound
                : now.stream()
                        .map(RedisPrimary::error)
                        .filter(Objects::nonNull)
                        .findFirst()
                        .orElse(null);
        RedisServerInfo info = fullest();
        return new RedisStatus(
                topology,
                all(RedisPrimary::reachable),
                name(breaker()),
                error,
                Math.round(recentNanos / 10_000) / 100.0,
                full(),
                now.stream()
                        .map(primary -> new RedisStatus.PrimaryStatus(
                                primary.address(), primary.reachable(), name(primary.breaker())))
                        .toList(),
                risks(),
                denials.recent(),
                info == null
                        ? null
                        : new RedisStatus.ServerStatus(
                                info.version(),
                                info.usedMemory(),
                                info.maxMemory(),
                                evictions(),
                                info.policy(),
                                infos().allMatch(RedisServerInfo::aof)));
    }

    private boolean full() {
        return primaries.get().stream().anyMatch(RedisPrimary::full);
    }

    private List<String> risks() {
        return infos().flatMap(info -> risks(info).stream()).distinct().toList();
    }

    private List<String> risks(RedisServerInfo info) {
        return holdsRecords ? info.risks() : List.of();
    }

    private boolean all(Predicate<RedisPrimary> test) {
        Collection<RedisPrimary> now = primaries.get();
        return !now.isEmpty() && now.stream().allMatch(test);
    }

    private CircuitBreakerState breaker() {
        return primaries.get().stream()
                .map(RedisPrimary::breaker)
                .max(Comparator.comparingInt(WORST_LAST::indexOf))
                .orElse(CircuitBreakerState.OPEN);
    }

    private Stream<RedisServerInfo> infos() {
        return primaries.get().stream().flatMap(primary -> Stream.ofNullable(primary.info()));
    }

    private long evictions() {
        return infos().mapToLong(RedisServerInfo::evictedKeys).sum();
    }

    private double ofFullest(ToDoubleFunction<RedisServerInfo> field) {
        RedisServerInfo info = fullest();
        return info == null ? Double.NaN : field.applyAsDouble(info);
    }

    private void gauge(String suffix, String description, Tags labels, Supplier<Number> value) {
        Gauge.builder("sluice.redis." + suffix, value)
                .description(description)
                .tags(labels)
                .register(meters);
    }

    private Counter commands(String result) {
        return Counter.builder("sluice.redis.commands")
                .description("Commands, by how they ended")
                .tags(tags.and("result", result))
                .register(meters);
    }

    private Counter transitions(String to) {
        return Counter.builder("sluice.redis.transitions")
                .description("Changes of a connection, a breaker or the primary")
                .tags(tags.and("to", to))
                .register(meters);
    }
}
