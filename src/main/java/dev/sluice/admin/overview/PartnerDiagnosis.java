package dev.sluice.admin.overview;

import dev.sluice.core.DurationText;
import dev.sluice.core.Problem;
import dev.sluice.status.BreakerStatus;
import dev.sluice.status.CallGroup;
import dev.sluice.status.FailureStreak;
import dev.sluice.status.Finding;
import dev.sluice.status.OAuthStatus;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Whether the partner itself fails, or Sluice cannot get the token that it asks for. */
final class PartnerDiagnosis {

    private static final int FAILURES_IN_A_ROW = 3;
    private static final double NOTICEABLE = 0.05;
    private static final double MOSTLY = 0.5;

    /** With no call since, an older failure says too little about the present to wake someone. */
    private static final long FRESH_MILLIS = Duration.ofMinutes(10).toMillis();

    private PartnerDiagnosis() {}

    static List<Finding> of(UpstreamOverview upstream, TimeSeries series) {
        Optional<Finding> token = token(upstream);
        // Without a token every call fails as upstream-unreachable, which then says nothing of the partner.
        boolean noToken = token.isPresent() && token.get().severity() == Finding.Severity.CRITICAL;
        return Stream.concat(
                        token.stream(),
                        noToken ? Stream.empty() : failures(upstream).or(() -> silence(upstream, series)).stream())
                .toList();
    }

    private static Optional<Finding> token(UpstreamOverview upstream) {
        OAuthStatus oauth = upstream.oauth();
        if (oauth == null || oauth.error() == null) {
            return Optional.empty();
        }
        String name = upstream.name();
        Finding finding = oauth.remainingMillis() == 0
                ? Finding.about(
                                name,
                                Finding.Severity.CRITICAL,
                                name + " has no OAuth token, so its calls get upstream-unreachable. " + oauth.error())
                        .withCode("no-token")
                : Finding.about(
                                name,
                                Finding.Severity.WARNING,
                                "The OAuth token of " + name + " cannot be renewed, and ends in "
                                        + DurationText.of(oauth.remainingMillis()) + ". " + oauth.error())
                        .withCode("token-not-renewed");
        return Optional.of(finding.withAdvice("Check the token endpoint, and the credentials under oauth."));
    }

    private static Optional<Finding> failures(UpstreamOverview upstream) {
        RecentTraffic traffic = upstream.traffic();
        FailureStreak streak = upstream.streak();
        long failed = RecentTraffic.total(traffic.failed());
        // Calls that Sluice refused say nothing of the partner, and would hide its failures in a flood.
        long tried = Math.max(failed, traffic.calls() - RecentTraffic.total(traffic.refused()));
        boolean unbroken = streak.count() >= FAILURES_IN_A_ROW;
        List<BreakerStatus> tripped = upstream.trippedBreakers();
        if (!unbroken && tripped.isEmpty() && (failed == 0 || failed < tried * NOTICEABLE)) {
            return Optional.empty();
        }

        boolean open = tripped.stream().anyMatch(breaker -> breaker.state().equals("open"));
        boolean down = open
                || (failed >= FAILURES_IN_A_ROW && failed >= tried * MOSTLY)
                || ((unbroken || !tripped.isEmpty()) && streak.failedMillisAgo() < FRESH_MILLIS);
        StringBuilder text = new StringBuilder(upstream.name())
                .append(down || unbroken ? " is failing." : " has failed some calls.");
        if (unbroken) {
            text.append(" Its last %d calls failed, the latest %s ago with %s."
                    .formatted(streak.count(), DurationText.of(streak.failedMillisAgo()), streak.error()));
        } else if (failed > 0) {
            text.append(" In the last %d s, %d of %s failed: %s."
                    .formatted(traffic.seconds(), failed, Phrases.calls(tried), Phrases.ranking(traffic.failed())));
        }
        if (!tripped.isEmpty()) {
            text.append(breakers(tripped))
                    .append(
                            open
                                    ? " is open, so calls get circuit-open."
                                    : " lets only trial calls through, until one succeeds.");
        }
        text.append(Phrases.affected(traffic.callsBy(
                CallGroup::caller,
                group -> CallGroup.isPartnerFailure(group.error())
                        || group.error().equals(Problem.CIRCUIT_OPEN.code()))));
        return Optional.of(Finding.about(
                        upstream.name(), down ? Finding.Severity.CRITICAL : Finding.Severity.WARNING, text.toString())
                .withCode("partner-failing")
                .withAdvice(
                        "Check the partner and the network to it. Calls flow again by themselves once it answers."));
    }

    /** A single slow call is normal for some partners. Several, with no answer to any call, are not. */
    private static Optional<Finding> silence(UpstreamOverview upstream, TimeSeries series) {
        String name = upstream.name();
        if (upstream.unanswered() < FAILURES_IN_A_ROW
                || series.least(name + "/unanswered", FleetOverview.RECENT) == 0
                || upstream.streak().answeredMillisAgo() < FleetOverview.RECENT * 1000L) {
            return Optional.empty();
        }
        String text = "%s has answered nothing for %d s or more, and %d calls wait for it."
                .formatted(name, FleetOverview.RECENT, upstream.unanswered());
        return Optional.of(Finding.about(name, Finding.Severity.WARNING, text)
                .withCode("partner-silent")
                .withAdvice("Check the partner and the network to it."));
    }

    private static String breakers(List<BreakerStatus> tripped) {
        return tripped.stream().anyMatch(breaker -> breaker.route() == null)
                ? " Its breaker"
                : " The breaker of route "
                        + tripped.stream().map(BreakerStatus::route).distinct().collect(Collectors.joining(" and of "));
    }
}
