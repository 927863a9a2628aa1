package dev.sluice.encryption;

import dev.sluice.core.Clock;
import dev.sluice.core.Loop;
import dev.sluice.core.SecretSettings;
import dev.sluice.status.EncryptionStatus;
import dev.sluice.status.Finding;
import dev.sluice.status.ReplicaStatus;
import dev.sluice.status.StatusReporter;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.time.Duration;
import org.eclipse.microprofile.config.Config;
import org.jspecify.annotations.Nullable;

/** This process's secret keys, and what it reports of the values that they cannot decrypt. */
@Singleton
public final class Encryption implements StatusReporter {
    private static final long REPORTED_FOR_MILLIS = Duration.ofMinutes(10).toMillis();

    private record Unreadable(String keyId, long at) {}

    private final Clock clock;
    private final SecretKeys keys;
    private final Counter unreadable;
    private volatile @Nullable Unreadable last;

    @Inject
    Encryption(Loop loop, MeterRegistry registry, Config config) {
        this(loop, registry, SecretSettings.read(config, SecretKeys.SETTING).orElse(""));
    }

    public Encryption(Clock clock, MeterRegistry registry, String setting) {
        this.clock = clock;
        unreadable = Counter.builder("sluice.decryption.failures")
                .description("Stored values that this replica's SLUICE_SECRET_KEY could not decrypt")
                .register(registry);
        keys = new SecretKeys(setting, keyId -> {
            unreadable.increment();
            last = new Unreadable(keyId, clock.millis());
        });
    }

    public SecretKeys keys() {
        return keys;
    }

    @Override
    public void report(ReplicaStatus.Builder status) {
        Unreadable seen = last;
        if (keys.isSet() || seen != null) {
            status.encryption(new EncryptionStatus(keys.ids(), (long) unreadable.count()));
        }
        if (seen != null && clock.millis() - seen.at < REPORTED_FOR_MILLIS) {
            status.addFinding(
                    Finding.inSection(
                                    "replicas",
                                    Finding.Severity.CRITICAL,
                                    causeOf(seen.keyId)
                                            + " Cached entries are loaded again, repeats of answered calls get already-executed, and other records wait for a replica that can read them.")
                            .withCode("cannot-decrypt")
                            .withAdvice(
                                    "Give every replica the same keys in SLUICE_SECRET_KEY, and keep an old key until its records have expired."));
        }
    }

    private String causeOf(String keyId) {
        if (keyId.isEmpty() || keys.ids().contains(keyId)) {
            return "A stored value cannot be decrypted with SLUICE_SECRET_KEY, because it was changed or moved in the store.";
        }
        return "A replica cannot decrypt what was stored under the key with the id " + keyId
                + ": its SLUICE_SECRET_KEY "
                + (keys.isSet() ? "has only " + String.join(", ", keys.ids()) : "is not set") + ".";
    }
}
