package dev.sluice.ratelimit;

import dev.sluice.cluster.membership.Seats;
import dev.sluice.core.Coordinator;
import dev.sluice.core.DurationText;
import dev.sluice.core.Events;
import dev.sluice.core.PolicyChange;
import dev.sluice.pipeline.Guard;
import dev.sluice.policy.model.Policy;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import dev.sluice.ratelimit.ledger.MemoryLedger;
import dev.sluice.ratelimit.ledger.RedisLedger;
import dev.sluice.ratelimit.ledger.SlotLedger;
import dev.sluice.ratelimit.pause.PauseGuard;
import dev.sluice.ratelimit.pause.PauseRules;
import dev.sluice.ratelimit.pause.Pauses;
import dev.sluice.ratelimit.rules.LimitRules;
import dev.sluice.ratelimit.rules.RouteLimits;
import dev.sluice.ratelimit.unseen.UnseenUsage;
import dev.sluice.redis.RedisLink;
import dev.sluice.redis.RedisLinks;
import dev.sluice.status.LimiterStatus;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One upstream's limiter, pauses and their meters, which outlive reloads. On the coordinator. */
public final class UpstreamLimits {
    private static final long PERMIT_LIFE = 250;

    private final String upstream;
    private final Coordinator coordinator;
    private final @Nullable RedisLink link;
    private final Seats seats;
    private final Events events;
    private final LimitMeters meters;
    private volatile @Nullable UpstreamLimiter limiter;

    /** The upstream whose limiter this one's calls use: the one that {@code limits-of} names, or else this. */
    private UpstreamLimits owner = this;

    public UpstreamLimits(
            String upstream,
            Coordinator coordinator,
            RedisLinks links,
            Seats seats,
            Events events,
            MeterRegistry registry) {
        this.upstream = upstream;
        this.coordinator = coordinator;
        this.link = links.state();
        this.seats = seats;
        this.events = events;
        this.meters = new LimitMeters(upstream, registry);
    }

    /**
     * Prepares the limits of a whole policy at once, since {@code limits-of} ties upstreams together. Gives, for each
     * upstream's name, each route's guards in the order in which they are acquired.
     */
    public static Map<String, Function<Route, List<Guard>>> prepare(
            Policy policy, Function<String, UpstreamLimits> byName, PolicyChange change) {
        Map<String, List<Upstream>> usersByOwner = policy.upstreams().values().stream()
                .collect(Collectors.groupingBy(
                        user -> Objects.requireNonNullElse(user.quota().limitsOf(), user.name())));
        Map<String, Function<Route, List<Guard>>> guards = new HashMap<>();
        policy.upstreams().forEach((name, settings) -> {
            UpstreamLimits owner = byName.apply(name);
            List<Upstream> users = usersByOwner.getOrDefault(name, List.of());
            LimitRules rules = new LimitRules(settings, users, policy.callers().values(), owner.permitLife());
            users.forEach(
                    user -> guards.put(user.name(), byName.apply(user.name()).guards(user, owner, rules)));
            change.onCommit(() -> owner.commit(rules));
        });
        usersByOwner.forEach((owner, users) -> users.forEach(
                user -> change.onCommit(() -> byName.apply(user.name()).use(byName.apply(owner)))));
        return guards;
    }

    /** Pauses by hand. Completes with whether the other replicas have been told. */
    public Future<Boolean> pause(Duration length, Events byOperator) {
        limiter().pauses().pause(Pauses.ALL, length.toMillis());
        meters.paused();
        byOperator.record("pause", upstream, "An operator paused it for " + DurationText.of(length.toMillis()) + ".");
        return limiter().seat().awaitRoster(limiter().pauses()::areIn);
    }

    /** Ends all pauses. Completes with whether the other replicas have been told. */
    public Future<Boolean> resume(Events byOperator) {
        limiter().pauses().resume();
        byOperator.record("resume", upstream, "An operator resumed it.");
        return limiter().seat().awaitRoster(limiter().pauses()::areIn);
    }

    public LimiterStatus report() {
        return LimitReport.of(limiter(), owner == this ? null : owner.upstream, link == null);
    }

    /** Whether no call waits for a slot or counts toward {@code concurrency}. */
    public boolean idle() {
        return ownLimiter().idle();
    }

    public long longestCallMillis() {
        return ownLimiter().rules().longestCall();
    }

    /** Gives up the seat. */
    public void close() {
        seats.close(upstream);
    }

    /** Any thread may ask, once a policy has been committed. */
    UpstreamLimiter ownLimiter() {
        return Objects.requireNonNull(limiter);
    }

    private UpstreamLimiter limiter() {
        return owner.ownLimiter();
    }

    /** A permit must outlive the slowest reply that still counts as one. */
    private long permitLife() {
        return link == null ? PERMIT_LIFE : Math.max(PERMIT_LIFE, link.deadlineMillis() + 50);
    }

    private Function<Route, List<Guard>> guards(Upstream settings, UpstreamLimits nextOwner, LimitRules rules) {
        PauseRules pauseRules = new PauseRules(settings.pauseOn());
        return route -> {
            RouteLimits limits = rules.of(settings, route);
            return List.of(
                    new PauseGuard(pauseRules, limits.id(), coordinator, this::pauseOnAnswer),
                    new RateLimitGuard(nextOwner, limits, meters, coordinator));
        };
    }

    private void use(UpstreamLimits nextOwner) {
        owner = nextOwner;
        meters.publish(ownLimiter(), limiter());
    }

    private void commit(LimitRules rules) {
        UpstreamLimiter running = limiter;
        if (running == null) {
            SlotLedger ledger = link == null ? new MemoryLedger(seats.memoryClock()) : new RedisLedger(link, upstream);
            limiter = new UpstreamLimiter(
                    rules, seats.open(upstream), ledger, coordinator, new UnseenUsage(), link != null, seats::count);
        } else {
            running.reload(rules);
        }
    }

    private void pauseOnAnswer(String key, String what, long millis, int status) {
        Pauses pauses = limiter().pauses();
        if (pauses.remaining(key) == 0) {
            meters.paused();

            events.record(
                    "pause",
                    upstream,
                    "An answer with status " + status + " paused " + what + " for " + DurationText.of(millis) + ".");
        }
        if (millis > pauses.remaining(key)) {
            pauses.pause(key, millis);
        }
    }
}
