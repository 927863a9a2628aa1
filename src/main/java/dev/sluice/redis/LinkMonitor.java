package dev.sluice.redis;

import dev.sluice.call.Events;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.smallrye.faulttolerance.api.CircuitBreakerState;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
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
final class LinkMonitor {
    private static final Logger LOG = Logger.getLogger(LinkMonitor.class);
    private static final List<CircuitBreakerState> WORST_LAST =
            List.of(CircuitBreakerState.CLOSED, CircuitBreakerState.HALF_OPEN, CircuitBreakerState.OPEN);
    private static final double LATENCY_WEIGHT = 0.1;

    private final String name;
    private final Events events;
    private final MeterRegistry meters;
    private final Tags tags;
    private final Supplier<Collection<Primary>> primaries;
    private final Timer latency;
    private final Counter ok;
    private final Counter failed;
    private final Counter late;
    private final Counter skipped;
    private final Set<String> warned = new HashSet<>();
    private double recentNanos;

    LinkMonitor(String name, Events events, MeterRegistry meters, Supplier<Collection<Primary>> primaries) {
        this.name = name;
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
                () -> all(Primary::available) ? 1 : 0);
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
                () -> ofFullest(ServerInfo::usedMemory));
        gauge(
                "memory.max.bytes",
                "The fullest primary's maxmemory, or 0",
                tags,
                () -> ofFullest(ServerInfo::maxMemory));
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
    }

    void skipped() {
        skipped.increment();
    }

    /** {@code predicate} completes a sentence about this Redis. */
    void changed(String to, String predicate) {
        transitions(to).increment();
        events.record("redis", null, "The " + name + " Redis " + predicate);
    }

    void read(ServerInfo info) {
        risks(info).forEach(this::warn);
    }

    /** Logs {@code text} once. */
    void warn(String text) {
        if (warned.add(text)) {
            LOG.warn(text);
        }
    }

    @Nullable
    ServerInfo fullest() {
        return infos().max(Comparator.comparingDouble(ServerInfo::fullness).thenComparingLong(ServerInfo::usedMemory))
                .orElse(null);
    }

    JsonObject report() {
        JsonArray servers = new JsonArray();
        primaries
                .get()
                .forEach(primary -> servers.add(new JsonObject()
                        .put("address", primary.address())
                        .put("reachable", primary.reachable())
                        .put("breaker", name(primary.breaker()))));
        JsonObject report = new JsonObject()
                .put("reachable", all(Primary::reachable))
                .put("breaker", name(breaker()))
                .put(
                        "error",
                        primaries.get().stream()
                                .map(Primary::error)
                                .filter(Objects::nonNull)
                                .findFirst()
                                .orElse(null))
                .put("latency-ms", Math.round(recentNanos / 10_000) / 100.0)
                .put("primaries", servers)
                .put("warnings", new JsonArray(risks()));
        ServerInfo info = fullest();
        return info == null
                ? report
                : report.put("version", info.version())
                        .put("memory-bytes", info.usedMemory())
                        .put("maxmemory-bytes", info.maxMemory())
                        .put("evictions", evictions())
                        .put("policy", info.policy())
                        .put("aof", infos().allMatch(ServerInfo::aof));
    }

    private List<String> risks() {
        return infos().flatMap(info -> risks(info).stream()).distinct().toList();
    }

    private List<String> risks(ServerInfo info) {
        return name.equals("state") ? info.risks() : List.of();
    }

    private boolean all(Predicate<Primary> test) {
        Collection<Primary> now = primaries.get();
        return !now.isEmpty() && now.stream().allMatch(test);
    }

    private CircuitBreakerState breaker() {
        return primaries.get().stream()
                .map(Primary::breaker)
                .max(Comparator.comparingInt(WORST_LAST::indexOf))
                .orElse(CircuitBreakerState.OPEN);
    }

    private Stream<ServerInfo> infos() {
        return primaries.get().stream().flatMap(primary -> Stream.ofNullable(primary.info()));
    }

    private long evictions() {
        return infos().mapToLong(ServerInfo::evictedKeys).sum();
    }

    private double ofFullest(ToDoubleFunction<ServerInfo> field) {
        ServerInfo info = fullest();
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
