package dev.sluice.transport.channel;

import dev.sluice.core.Clock;
import dev.sluice.status.Finding;
import dev.sluice.status.ReplicaStatus;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Publishes when one certificate of the policy expires, as a metric and in the diagnosis. Used on the coordinator. */
public final class CertificateExpiry {
    private static final Duration NOTICE = Duration.ofDays(14);

    private final MeterRegistry registry;
    private final @Nullable String upstream;
    private @Nullable Instant expires;
    private @Nullable Gauge gauge;

    /** @param upstream whose client certificate it is; null for the one that Sluice shows to callers */
    public CertificateExpiry(MeterRegistry registry, @Nullable String upstream) {
        this.registry = registry;
        this.upstream = upstream;
    }

    /** Takes null if the policy no longer has this certificate. */
    public void update(@Nullable Instant next) {
        if (Objects.equals(next, expires)) {
            return;
        }
        expires = next;
        if (gauge != null) {
            registry.remove(gauge);
        }
        gauge = next == null
                ? null
                : Gauge.builder("sluice.certificate.expiry.timestamp.seconds", next::getEpochSecond)
                        .description(
                                "When a certificate of the policy expires; upstream is empty for the top-level one")
                        .tag("upstream", Objects.requireNonNullElse(upstream, ""))
                        .register(registry);
    }

    /** Adds a finding if the certificate has expired or will soon. */
    public void diagnose(ReplicaStatus.Builder status) {
        Instant now = Instant.ofEpochMilli(Clock.SYSTEM.epochMillis());
        if (expires == null || expires.isAfter(now.plus(NOTICE))) {
            return;
        }
        boolean expired = expires.isBefore(now);
        Finding.Severity severity = expired ? Finding.Severity.CRITICAL : Finding.Severity.WARNING;
        String when = (expired ? " expired at " : " expires at ") + expires;
        Finding finding = upstream == null
                ? new Finding(
                        severity,
                        null,
                        null,
                        "The certificate in the top-level tls" + when + ". Callers reject an expired one.")
                : Finding.about(
                        upstream,
                        severity,
                        "The client certificate of " + upstream + when + ". Partners reject an expired one.");
        status.addFinding(finding.withCode(expired ? "certificate-expired" : "certificate-ends-soon"));
    }
}
