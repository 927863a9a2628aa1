package dev.sluice.admin.overview;

import dev.sluice.core.DurationText;
import dev.sluice.core.Problem;
import dev.sluice.status.CallGroup;
import dev.sluice.status.Finding;
import dev.sluice.status.LimitStatus;
import dev.sluice.status.LimiterStatus;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;

/** Why Sluice holds back an upstream's calls: which pause or limit does it, who uses that limit, and who is refused. */
final class RefusalDiagnosis {

    static final double NEARLY_USED = 0.8;

    private static final double NOTICEABLE = 0.01;
    private static final Set<String> LACK_OF_CAPACITY =
            Set.of("no-headroom", "overloaded", "state-unavailable", "locked", "rate-limited");

    private final UpstreamOverview upstream;
    private final String name;
    private final RecentTraffic traffic;
    private final List<UpstreamOverview> sharers;

    /** {@code sharers} are the upstreams whose calls count against the same limits, this one included. */
    RefusalDiagnosis(UpstreamOverview upstream, List<UpstreamOverview> sharers) {
        this.upstream = upstream;
        this.name = upstream.name();
        this.traffic = upstream.traffic();
        this.sharers = sharers;
    }

    List<Finding> findings() {
        List<Finding> findings = new ArrayList<>();
        pause().ifPresent(findings::add);
        Map<String, Long> byLimit = traffic.callsBy(this::labelOfLimit, RefusalDiagnosis::isRefusedByLimit);
        byLimit.keySet().forEach(label -> findings.add(limitReached(label)));
        if (byLimit.isEmpty()) {
            nearLimit().ifPresent(findings::add);
        }
        Map<String, Long> others = new TreeMap<>(traffic.refused());
        others.remove(Problem.UPSTREAM_PAUSED.code());
        others.remove(Problem.CIRCUIT_OPEN.code());
        others.computeIfPresent(
                Problem.RATE_LIMITED.code(),
                (code, count) -> count > RecentTraffic.total(byLimit) ? count - RecentTraffic.total(byLimit) : null);
        others.forEach((code, count) -> {
            if (count >= traffic.calls() * NOTICEABLE) {
                findings.add(refused(code, count));
            }
        });
        return findings;
    }

    private Optional<Finding> pause() {
        LimiterStatus limiter = upstream.own().limiter();
        if (limiter == null || (limiter.pausedMillis() == 0 && limiter.pausedKeys() == 0)) {
            return Optional.empty();
        }
        String text = limiter.pausedMillis() > 0
                ? name + " is paused for another " + DurationText.of(limiter.pausedMillis()) + "."
                : name + " has paused " + limiter.pausedKeys() + " of its routes or per values.";
        return Optional.of(warning(
                        limiter.pausedMillis() > 0 ? "paused" : "partly-paused",
                        text + affected(group -> group.error().equals(Problem.UPSTREAM_PAUSED.code())))
                .withAdvice("The events say whether an operator or the partner asked for it."));
    }

    private Finding limitReached(String label) {
        Map<String, Long> refused = traffic.callsBy(
                CallGroup::caller,
                group -> isRefusedByLimit(group) && labelOfLimit(group).equals(label));
        String text = "%s refused %s in the last %d s at its limit of %s."
                .formatted(name, Phrases.calls(RecentTraffic.total(refused)), traffic.seconds(), label);
        return warning("limit-reached", text + heaviestUser(label) + Phrases.affected(refused))
                .withAdvice(
                        "Slow the heaviest caller, give the others more weight or priority, or agree a higher limit.");
    }

    private Optional<Finding> nearLimit() {
        String waiting = upstream.waiting() > 0 ? ", with " + upstream.waiting() + " waiting." : ".";
        return upstream.tightestLimit()
                .filter(limit -> limit.part() >= NEARLY_USED)
                .map(limit -> warning(
                        "near-limit",
                        name + " is at " + Phrases.percent(limit.part()) + " of " + limit.label() + waiting
                                + heaviestUser(limit.label())));
    }

    /** Only what was sent uses a limit: a caller that is refused, or served from the cache, may call far more often. */
    private String heaviestUser(String label) {
        LimitStatus limit = upstream.own().limits().stream()
                .filter(known -> known.label().equals(label))
                .findAny()
                .orElse(null);
        if (limit != null && limit.per() != null) {
            // Each value has an allowance of its own, so one caller's total says nothing about another's refusals.
            return "";
        }
        String route = limit == null ? null : limit.route();
        Map<String, Long> sent = new TreeMap<>();
        (route == null ? sharers : List.of(upstream))
                .forEach(sharer -> sharer.traffic()
                        .sentByCaller(group -> route == null || group.route().equals(route))
                        .forEach((caller, count) -> sent.merge(caller, count, Long::sum)));
        long total = RecentTraffic.total(sent);
        // A long window may have been spent before the recent calls, whose senders are then not to blame.
        boolean spentEarlier = limit != null
                && limit.windowMillis() > traffic.seconds() * 1000
                && 2.0 * total * limit.windowMillis() < 1000.0 * limit.count() * traffic.seconds();
        if (spentEarlier || sent.keySet().stream().allMatch(String::isEmpty)) {
            return "";
        }
        Map.Entry<String, Long> top = Collections.max(sent.entrySet(), Map.Entry.comparingByValue());
        return " Its heaviest user is " + Phrases.caller(top.getKey()) + ", with "
                + Phrases.percent((double) top.getValue() / total) + " of the calls sent.";
    }

    private Finding refused(String code, long count) {
        String text =
                "%s refused %s in the last %d s as %s.".formatted(name, Phrases.calls(count), traffic.seconds(), code)
                        + affected(group -> group.error().equals(code) && !isRefusedByLimit(group));
        return LACK_OF_CAPACITY.contains(code)
                ? warning("refusing-calls", text)
                : Finding.about(name, Finding.Severity.NOTE, text).withCode("caller-errors");
    }

    private static boolean isRefusedByLimit(CallGroup group) {
        return group.error().equals(Problem.RATE_LIMITED.code())
                && !group.limit().isEmpty();
    }

    private String labelOfLimit(CallGroup group) {
        return upstream.own().limits().stream()
                .filter(limit ->
                        limit.limit().equals(group.limit()) && group.route().equals(limit.route()))
                .map(LimitStatus::label)
                .findAny()
                .orElse(group.limit());
    }

    private String affected(Predicate<CallGroup> wanted) {
        return Phrases.affected(traffic.callsBy(CallGroup::caller, wanted));
    }

    private Finding warning(String code, String text) {
        return Finding.about(name, Finding.Severity.WARNING, text).withCode(code);
    }
}
