package dev.sluice.policy;

import dev.sluice.core.Coordinator;
import dev.sluice.core.Events;
import dev.sluice.core.Loop;
import dev.sluice.core.PolicyChange;
import dev.sluice.policy.model.Policy;
import dev.sluice.policy.yaml.PolicyException;
import dev.sluice.status.ConfigStatus;
import dev.sluice.status.ReplicaStatus;
import dev.sluice.status.StatusReporter;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import jakarta.annotation.PreDestroy;
import jakarta.enterprise.inject.Instance;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.nio.file.Path;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** The policy in force. It follows the file, and stays as it is while the file is wrong. */
@Singleton
public final class PolicyWatcher implements StatusReporter {
    public static final String SETTING = "sluice.config";
    public static final String DEFAULT_FILE = "sluice.yaml";

    private static final Logger LOG = Logger.getLogger(PolicyWatcher.class);
    private static final long POLL_MILLIS = 250;

    private final PolicyFile file;
    private final Loop coordinator;
    private final Events events;
    private final Counter applied;
    private final Counter rejected;
    private BiConsumer<Policy, PolicyChange> preparer = (policy, change) -> {};
    private final ScheduledExecutorService watcher = Executors.newSingleThreadScheduledExecutor(task -> {
        Thread thread = new Thread(task, "sluice-policy");
        thread.setDaemon(true);
        return thread;
    });
    private volatile Policy current;
    private volatile @Nullable String error;

    /** The event log is looked up late, so that it may itself depend on the policy. */
    @Inject
    PolicyWatcher(
            @ConfigProperty(name = SETTING, defaultValue = DEFAULT_FILE) String path,
            Coordinator coordinator,
            Instance<Events> events,
            MeterRegistry meters) {
        this(Path.of(path), coordinator, (kind, upstream, text) -> events.get().record(kind, upstream, text), meters);
        var unused = watcher.scheduleWithFixedDelay(this::poll, POLL_MILLIS, POLL_MILLIS, TimeUnit.MILLISECONDS);
    }

    /** Leaves polling to the caller. */
    PolicyWatcher(Path path, Loop coordinator, Events events, MeterRegistry meters) {
        this.file = new PolicyFile(path, System.getenv());
        this.coordinator = coordinator;
        this.events = events;
        this.applied = reloads(meters, "applied");
        this.rejected = reloads(meters, "rejected");
        this.current = file.load();
        current.warnings().forEach(LOG::warn);
        Gauge.builder("sluice.config.valid", () -> error == null ? 1 : 0)
                .description("0 while the policy file is rejected and an older policy stays in force")
                .register(meters);
    }

    public Policy current() {
        return current;
    }

    /**
     * Has {@code prepare} build the current policy and then each later one, on the coordinator. A policy for which it
     * throws is rejected whole. Completes with whether the current policy is in force.
     */
    public Future<Boolean> applyWith(BiConsumer<Policy, PolicyChange> prepare) {
        Promise<Boolean> inForce = Promise.promise();
        coordinator.execute(() -> {
            preparer = prepare;
            inForce.complete(putInForce(current));
        });
        return inForce.future();
    }

    @Override
    public void report(ReplicaStatus.Builder status) {
        status.config(new ConfigStatus(current.hash(), error, current.warnings()));
    }

    /** Reads files, so it runs off the event loops. */
    void poll() {
        try {
            if (file.poll()) {
                Policy next = file.load();
                coordinator.execute(() -> apply(next));
            }
        } catch (PolicyException e) {
            coordinator.execute(() -> reject(String.valueOf(e.getMessage())));
        } catch (RuntimeException e) {
            // Thrown on, it would end the polling for good. Its message might quote the file.
            coordinator.execute(() ->
                    reject("reading the policy failed with " + e.getClass().getName()));
        }
    }

    @PreDestroy
    void stop() {
        watcher.shutdownNow();
    }

    private void apply(Policy next) {
        if (!putInForce(next)) {
            return;
        }
        applied.increment();
        events.record("reload", null, "Policy " + next.hash() + " is in force.");
        next.warnings().forEach(LOG::warn);
    }

    private void reject(String why) {
        error = why;
        rejected.increment();
        why.lines().forEach(LOG::error);
        events.record(
                "reload-rejected",
                null,
                "Policy " + current.hash() + " stays in force: "
                        + why.lines().findFirst().orElse(""));
    }

    private boolean putInForce(Policy next) {
        PolicyChange change = new PolicyChange();
        try {
            preparer.accept(next, change);
        } catch (RuntimeException e) {
            change.abort();
            // The exception's message might quote a secret.
            StackTraceElement[] frames = e.getStackTrace();
            reject("policy " + next.hash() + " cannot be applied: "
                    + e.getClass().getName() + (frames.length == 0 ? "" : " at " + frames[0]));
            return false;
        }
        change.commit();
        current = next;
        error = null;
        return true;
    }

    private static Counter reloads(MeterRegistry meters, String result) {
        return Counter.builder("sluice.config.reloads")
                .description("Changes of the policy file or of a file that it names")
                .tag("result", result)
                .register(meters);
    }
}
