package dev.sluice.ratelimit.source;

import dev.sluice.cluster.membership.Seat;
import dev.sluice.core.BinarySearch;
import dev.sluice.core.Clock;
import dev.sluice.ratelimit.ledger.MemoryLedger;
import dev.sluice.ratelimit.ledger.PendingSettlements;
import dev.sluice.ratelimit.ledger.SlotLedger;
import dev.sluice.ratelimit.ledger.SlotLedger.Grant;
import dev.sluice.ratelimit.ledger.SlotLedger.Span;
import dev.sluice.ratelimit.ledger.SlotLog;
import dev.sluice.ratelimit.queue.GrantBatch;
import dev.sluice.ratelimit.queue.ReleaseForecast;
import dev.sluice.ratelimit.queue.WaitReason;
import dev.sluice.ratelimit.rules.CeilingSteps;
import dev.sluice.ratelimit.rules.LimitRules;
import dev.sluice.ratelimit.rules.LimitScope;
import dev.sluice.ratelimit.rules.LimitWindow;
import dev.sluice.ratelimit.rules.LogRef;
import dev.sluice.ratelimit.unseen.WindowAllowances;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Takes slots from this replica's share while Redis is away, and logs them for the write-back. */
public final class FallbackSlotSource implements SlotSource {
    private final Seat seat;
    private final Clock clock;
    private final WindowAllowances allowances;
    private final Supplier<List<Long>> othersInFlight;
    private final MemoryLedger ledger;
    private final PendingSettlements settlements = new PendingSettlements();
    private long lastAskedAt;

    public FallbackSlotSource(
            Seat seat, Clock clock, WindowAllowances allowances, Supplier<List<Long>> othersInFlight) {
        this.seat = seat;
        this.clock = clock;
        this.allowances = allowances;
        this.othersInFlight = othersInFlight;
        this.ledger = new MemoryLedger(clock::millis);
    }

    @Override
    public PendingSettlements settlements() {
        return settlements;
    }

    @Override
    public boolean hasRoomFor(String key) {
        return ledger.hasRoomFor(key);
    }

    @Override
    public Future<Outcome> ask(GrantBatch batch, Load load) {
        long now = clock.millis();
        lastAskedAt = now;
        LimitRules rules = allowances.rules();
        settlements.logs(rules, Long.MAX_VALUE, Integer.MAX_VALUE).forEach(batch::include);
        List<LogCheck> checks = new ArrayList<>();
        List<SlotLedger.Log> logs = new ArrayList<>();
        for (LogRef log : batch.logs()) {
            LimitScope scope = log.scope();
            LogCheck check = new LogCheck(
                    log, window -> span(window, window.shadow() ? 0 : allowances.onShare(log, window, now), now));
            if (allowances.ceilings().capsRate(scope)) {
                check.add(rateCeiling(scope, batch.highestCost(log), now));
            }
            if (batch.wantsForecast(log)) {
                check.addForecastProbes();
            }
            checks.add(check);
            logs.add(new SlotLedger.Log(
                    log.key(), scope.keep(), spreadMicros(scope), check.spans(), settlements.take(log, now)));
        }
        var request = new SlotLedger.Request(
                "", 0, "", rules.slack(), concurrency(load.inFlight(), now), null, logs, batch.asks());
        return ledger.grant(request).map(reply -> outcome(batch, checks, reply, load, now));
    }

    /**
     * The ceiling cannot be raised without Redis, so the one in force at the last heartbeat stays. For a costly call it
     * is counted over several seconds, all of them since Redis was lost, which leaves the total within the same bound.
     */
    private Span rateCeiling(LimitScope scope, long cost, long now) {
        long share = seat.share(allowances.ceilings().usableRate(scope, seat.unseenUntil() - Seat.LEASE));
        long needed = -Math.floorDiv(-cost, Math.max(1, share));
        long passed = (now - seat.unseenUntil()) / CeilingSteps.RATE_WINDOW;
        long seconds = Math.max(1, Math.min(needed, Math.min(passed, CeilingSteps.MOST_SECONDS_SAVED)));
        return Span.probe(seconds * CeilingSteps.RATE_WINDOW).allowing(seconds * share);
    }

    /** Each log of own grants, to be turned into a history at the time it is sent. */
    List<LongFunction<SlotLedger.History>> histories() {
        List<LongFunction<SlotLedger.History>> histories = new ArrayList<>();
        ledger.logs()
                .forEach((key, log) ->
                        histories.add(now -> log.history(key, seat.identity().incarnation(), now)));
        return histories;
    }

    /** A write-back lifts {@code per} values' logs past their level ceilings, so the other replicas are told how far. */
    void announceWriteBack() {
        Map<String, SlotLog> own = ledger.logs();
        for (LimitScope scope :
                own.isEmpty() ? List.<LimitScope>of() : allowances.rules().scopes()) {
            for (LimitWindow window : scope.windows()) {
                if (allowances.ceilings().capsLevel(scope, window)) {
                    long edge = window.edge(clock.millis(), seat.time());
                    String prefix = scope.name() + ":";
                    long most = own.entrySet().stream()
                            .filter(entry -> entry.getKey().startsWith(prefix))
                            .mapToLong(entry -> entry.getValue().count(edge))
                            .max()
                            .orElse(0);
                    if (most > 0) {
                        allowances.ceilings().wroteBack(scope, window, most, lastAskedAt);
                    }
                }
            }
        }
    }

    private Outcome outcome(GrantBatch batch, List<LogCheck> checks, SlotLedger.Reply reply, Load load, long now) {
        List<@Nullable WaitReason> reasons = new ArrayList<>();
        for (int i = 0; i < batch.asks().size(); i++) {
            SlotLedger.Ask ask = batch.asks().get(i);
            Grant grant = reply.grants().get(i);
            if (grant.count() == ask.count()) {
                reasons.add(null);
            } else if (grant.log() == Grant.CONCURRENCY) {
                reasons.add(WaitReason.concurrency(now, load.likelyConcurrencyWait()));
            } else {
                reasons.add(reason(
                        ask, grant, checks.get(grant.log()), reply.readings().get(grant.log()), now));
            }
        }
        List<SlotLedger.Reading> readings = new ArrayList<>();
        List<@Nullable ReleaseForecast> forecasts = new ArrayList<>();
        for (int i = 0; i < checks.size(); i++) {
            LogCheck check = checks.get(i);
            List<LimitWindow> windows = check.log().scope().windows();
            IntFunction<Span> wholeShare = index ->
                    span(windows.get(index), seat.share(windows.get(index).count()), now);
            readings.add(scaled(reply.readings().get(i), check));
            forecasts.add(check.forecast(reply.readings().get(i), wholeShare, now, seat.time()));
        }
        return new Outcome(
                new SlotLedger.Reply(reply.stamp(), reply.grants(), readings, othersInFlight.get(), List.of()),
                reasons,
                forecasts);
    }

    private WaitReason reason(SlotLedger.Ask ask, Grant grant, LogCheck check, SlotLedger.Reading reading, long now) {
        LogRef log = check.log();
        long due = now + Math.max(1, grant.dueIn());
        if (grant.span() == Grant.SPREAD) {
            return check.spread(due, spreadMicros(log.scope()));
        }
        long cost = LogCheck.costIn(ask, grant.log());
        long allowed = check.spans().get(grant.span()).allowed(ask.high());
        LimitWindow window = check.windowOf(grant.span());
        if (window == null) {
            LimitWindow fullest = check.fullest(reading);
            long seconds = check.spans().get(grant.span()).window() / CeilingSteps.RATE_WINDOW;
            return allowed < cost
                    ? WaitReason.uncountable(log.key() + "*", fullest, now, due)
                    : WaitReason.paced(log.key(), fullest, due, now + grant.sureIn(), allowed / seconds);
        }
        long reserved = ask.high() ? 0 : reserved(window);
        long share = seat.share(window.count());
        if (share - reserved < cost) {
            return WaitReason.uncountable(log.key() + "*", window, now, due);
        }
        due = timeOfRoom(log, window, cost + reserved, now);
        long roomIfAllSeen = allowances.onShareIfAllSeen(log, window, now)
                - reserved
                - reading.used().get(grant.span());
        if (roomIfAllSeen >= cost && (allowed < cost || due > now + WaitReason.BRIEF)) {
            return WaitReason.uncountable(log.key(), window, now, due);
        }
        return WaitReason.spent(
                check.lineKey(grant.span(), ask, cost), window, due, due + grant.sureIn() - grant.dueIn(), share);
    }

    /** The ledger takes an allowance to be constant, but a share grows as the unseen slots leave the window. */
    private long timeOfRoom(LogRef log, LimitWindow window, long slots, long now) {
        SlotLog own = ledger.logs().get(log.key());
        long latest = now + window.keep() + allowances.rules().lateness() + Seat.LEASE;
        return BinarySearch.first(now + 1, latest, time -> {
            long edge = window.edge(time, seat.time());
            long used = own == null || edge >= now ? 0 : own.count(edge);
            return allowances.onShare(log, window, time) - used >= slots;
        });
    }

    /** For the meters: each limit shows as full as this replica's share of it is. */
    private SlotLedger.Reading scaled(SlotLedger.Reading own, LogCheck check) {
        List<LimitWindow> windows = check.log().scope().windows();
        List<Long> used = new ArrayList<>();
        for (int i = 0; i < windows.size(); i++) {
            double free =
                    Math.max(0, check.spans().get(i).allowed() - own.used().get(i)) / seat.fraction();
            used.add((long) Math.max(own.used().get(i), windows.get(i).count() - free));
        }
        return new SlotLedger.Reading(own.createdAt(), own.total(), used);
    }

    private Span span(LimitWindow window, long share, long now) {
        long allowed = window.shadow() ? LimitWindow.UNLIMITED : share;
        long others = window.shadow() ? allowed : allowed - reserved(window);
        return window.fixed()
                ? new Span(0, window.edge(now, seat.time()), now + 1, allowed, others)
                : new Span(window.length(), 0, 0, allowed, others);
    }

    private long spreadMicros(LimitScope scope) {
        return (long) (scope.spreadMicros() / seat.fraction());
    }

    private long reserved(LimitWindow window) {
        return allowances.rules().reserved(seat.share(window.count()));
    }

    /** This replica's share, less the calls that others were last seen to have beyond theirs, until those must end. */
    private SlotLedger.@Nullable Concurrency concurrency(long inFlight, long now) {
        LimitRules rules = allowances.rules();
        long most = rules.quota().concurrency();
        if (most == 0) {
            return null;
        }
        long share = seat.share(most);
        long borrowed = 0;
        if (now < seat.unseenUntil() + rules.longestCall()) {
            long fair = Math.max(
                    share, -Math.floorDiv(-most, Math.max(1, seat.members().size())));
            borrowed = othersInFlight.get().stream()
                    .mapToLong(held -> Math.max(0, held - fair))
                    .sum();
        }
        return new SlotLedger.Concurrency(share - borrowed, inFlight, rules.longestCall());
    }
}
