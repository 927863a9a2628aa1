package dev.sluice.admin.overview;

import dev.sluice.status.ConfigStatus;
import dev.sluice.status.Finding;
import dev.sluice.status.Finding.Severity;
import dev.sluice.status.HeadroomStatus;
import dev.sluice.status.KeysStatus;
import dev.sluice.status.SeatStatus;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns an overview into sentences that name a cause and its consequence, worst first. The console, the status and the
 * {@code sluice_diagnosis} metric all show this one list, and none judges health for itself.
 */
final class Diagnosis {

    private final FleetOverview overview;
    private final Optional<RedisDiagnosis> redis;
    private final List<Finding> findings = new ArrayList<>();

    private Diagnosis(FleetOverview overview) {
        this.overview = overview;
        this.redis =
                Optional.ofNullable(overview.own().redis()).map(links -> new RedisDiagnosis(links, overview.series()));
    }

    /** Never empty. */
    static List<Finding> of(FleetOverview overview) {
        return new Diagnosis(overview).findings();
    }

    private List<Finding> findings() {
        redis.map(RedisDiagnosis::findings).ifPresent(findings::addAll);
        List<ReplicaOverview> replicas = overview.replicas();
        policies(replicas);
        if (!overview.own().stateRedisAway()) {
            replicas.forEach(this::presence);
        }
        overview.upstreams().forEach(this::upstream);
        overview.statuses().forEach(status -> findings.addAll(status.findings()));
        if (findings.isEmpty()) {
            return List.of(new Finding(
                            Severity.OK,
                            null,
                            null,
                            "Every partner is within its limits, and no call needs reconciling.")
                    .withCode("ok"));
        }
        return findings.stream()
                .distinct()
                .sorted(Comparator.comparing(Finding::severity))
                .toList();
    }

    private void policies(List<ReplicaOverview> replicas) {
        List<ConfigStatus> configs = replicas.stream()
                .flatMap(replica -> Stream.ofNullable(replica.config()))
                .toList();
        Optional<String> error = configs.stream()
                .flatMap(config -> Stream.ofNullable(config.error()))
                .flatMap(String::lines)
                .findFirst();
        long policies = configs.stream().map(ConfigStatus::hash).distinct().count();
        if (error.isPresent()) {
            aboutReplicas(
                    Severity.WARNING,
                    "policy-rejected",
                    "The policy file was rejected, and the last good one stays in force: " + error.get());
        } else if (policies > 1) {
            aboutReplicas(
                    Severity.WARNING,
                    "policies-differ",
                    "The replicas run " + policies
                            + " different policies. A lowered limit binds only once all have it.");
        }
    }

    private void presence(ReplicaOverview replica) {
        SeatStatus seat = replica.seat();
        if (seat != null && seat.absent()) {
            aboutReplicas(
                    Severity.WARNING,
                    "replica-absent",
                    "Replica " + replica.id() + " has crashed or lost Redis, so " + Phrases.percent(seat.share())
                            + " of each limit is withheld for it.");
        } else if (!replica.reporting() && overview.surveyed()) {
            aboutReplicas(
                    Severity.NOTE,
                    "replica-silent",
                    "Replica " + replica.id() + " did not report in time, so its calls are missing here.");
        }
    }

    private void upstream(UpstreamOverview upstream) {
        findings.addAll(PartnerDiagnosis.of(upstream, overview.series()));
        if (upstream.cutOff() || overview.own().stateRedisAway()) {
            findings.add(OutageDiagnosis.of(upstream, overview.own().postgres()));
        }
        unknownOutcomes(upstream.name(), upstream.own().keys());
        findings.addAll(new RefusalDiagnosis(upstream, overview.sharingLimitsWith(upstream)).findings());
        HeadroomStatus probed = upstream.own().headroom();
        if (probed != null && probed.transactionsOnly()) {
            about(
                    upstream.name(),
                    Severity.NOTE,
                    "load-undercounted",
                    "The load on " + upstream.name() + "'s database counts transactions, so it is too low if they hold"
                            + " several queries. Create pg_stat_statements there, or set load.queries-per-transaction.");
        }
        if (upstream.headroom() != null) {
            headroom(upstream.name(), upstream.headroom());
        }
    }

    private void unknownOutcomes(String name, @Nullable KeysStatus keys) {
        if (keys != null && keys.unknownOutcomes() > 0) {
            String text = Phrases.calls(keys.unknownOutcomes()) + " to " + name
                    + (keys.unknownOutcomes() == 1 ? " has" : " have") + " an unknown outcome to reconcile.";
            findings.add(new Finding(
                    Severity.CRITICAL,
                    "unknown",
                    name,
                    text,
                    "unknown-outcomes",
                    "Look each up at the partner, then resolve it."));
        }
        if (keys != null && keys.reconciling() > 0) {
            String text = "Sluice is asking " + name + " what became of " + Phrases.calls(keys.reconciling()) + ".";
            findings.add(new Finding(Severity.NOTE, "unknown", name, text).withCode("reconciling"));
        }
    }

    private void headroom(String name, UpstreamOverview.HeadroomUse headroom) {
        if (headroom.probeError() != null) {
            about(
                    name,
                    Severity.WARNING,
                    "load-unknown",
                    "The load on " + name + "'s database cannot be read, so its headroom cannot grow. "
                            + headroom.probeError());
        }
        if (headroom.part() < RefusalDiagnosis.NEARLY_USED) {
            return;
        }
        if (headroom.allowed() == 0) {
            about(
                    name,
                    Severity.CRITICAL,
                    "no-headroom",
                    name + "'s database has no headroom, so no miss is sent to it.");
            return;
        }
        String use = " using " + Phrases.percent(headroom.part()) + " of " + name + "'s headroom.";
        redis.flatMap(RedisDiagnosis::cacheTrouble)
                .ifPresentOrElse(
                        cause -> about(
                                name, Severity.CRITICAL, "low-headroom", "Redis is " + cause + " and misses are" + use),
                        () -> about(name, Severity.WARNING, "low-headroom", "Misses are" + use));
    }

    private void aboutReplicas(Severity severity, String code, String text) {
        findings.add(Finding.inSection("replicas", severity, text).withCode(code));
    }

    private void about(String upstream, Severity severity, String code, String text) {
        findings.add(Finding.about(upstream, severity, text).withCode(code));
    }
}
