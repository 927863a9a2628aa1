package dev.sluice.ratelimit.source;

import dev.sluice.cluster.membership.Seat;
import dev.sluice.cluster.roster.RedisClockOffset;
import dev.sluice.cluster.roster.RosterView;
import dev.sluice.core.Clock;
import dev.sluice.ratelimit.ledger.PendingSettlements;
import dev.sluice.ratelimit.ledger.SlotLedger;
import dev.sluice.ratelimit.ledger.SlotLedger.Grant;
import dev.sluice.ratelimit.ledger.SlotLedger.Span;
import dev.sluice.ratelimit.queue.GrantBatch;
import dev.sluice.ratelimit.queue.ReleaseForecast;
import dev.sluice.ratelimit.queue.WaitReason;
import dev.sluice.ratelimit.rules.CeilingSteps;
import dev.sluice.ratelimit.rules.LimitRules;
import dev.sluice.ratelimit.rules.LimitScope;
import dev.sluice.ratelimit.rules.LimitWindow;
import dev.sluice.ratelimit.rules.LogRef;
import dev.sluice.ratelimit.unseen.GrantCeilings;
import dev.sluice.ratelimit.unseen.LogSnapshots;
import dev.sluice.ratelimit.unseen.WindowAllowances;
import dev.sluice.redis.RedisNotReady;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/** Takes slots from the ledger that all replicas share, and keeps snapshots of what it sees there. */
public final class RedisSlotSource implements SlotSource {

    private static final int SETTLED_PER_REQUEST = 128;

    /** Far from every limit, a settlement waits this long for a call to the same log, which Redis then reads only once. */
    private static final long SETTLEMENT_WAIT_MILLIS = 200;

    /** How long to leave a free slot to another replica before looking again. It doubles while nothing comes of it. */
    private static final long SHORTEST_YIELD = 2;

    private static final long LONGEST_YIELD = 64;

    /** A ceiling's span in a request. {@code window} is null for a rate ceiling. */
    private record CeilingSpan(int log, int span, @Nullable LimitWindow window) {}

    private final SlotLedger ledger;
    private final Seat seat;
    private final Clock clock;
    private final WindowAllowances allowances;
    private final SnapshotRefresh refresh;
    private PendingSettlements settlements = new PendingSettlements();
    private String epoch = "";

    private int nextDetailed;
    private long yieldMillis = SHORTEST_YIELD;
    private List<Long> othersInFlight = List.of();

    public RedisSlotSource(
            SlotLedger ledger, Seat seat, Clock clock, WindowAllowances allowances, IntSupplier upstreams) {
        this.ledger = ledger;
        this.seat = seat;
        this.clock = clock;
        this.allowances = allowances;
        this.refresh = new SnapshotRefresh(clock, upstreams);
    }

    /** Has the next request refresh the snapshots, whether or not any call waits. */
    public void refresh() {
        refresh.request();
    }

    /** As {@link #refresh}, but less often for an idle upstream. Calls in flight must always be known. */
    public void refreshOnHeartbeat() {
        if (allowances.rules().quota().concurrency() > 0) {
            refresh.request();
        } else {
            refresh.onHeartbeat();
        }
    }

    public boolean refreshDue() {
        LimitRules rules = allowances.rules();
        return refresh.isDue() && (!rules.unkeyed().isEmpty() || rules.quota().concurrency() > 0);
    }

    /** The calls in flight at each other replica, as last seen. */
    public List<Long> othersInFlight() {
        return othersInFlight;
    }

    @Override
    public boolean hasRoomFor(String key) {
        return ledger.hasRoomFor(key);
    }

    @Override
    public PendingSettlements settlements() {
        return settlements;
    }

    @Override
    public Future<Outcome> ask(GrantBatch batch, Load load) {
        LimitRules rules = allowances.rules();
        RosterView view = seat.view();
        RedisClockOffset time = seat.time();
        long sentAt = clock.millis();
        if (!epoch.equals(view.epoch())) {
            // A stamp from before a loss could settle another call's slot.
            epoch = view.epoch();
            settlements = new PendingSettlements();
        }
        Set<LogRef> detailed = nextDetailed(rules);
        detailed.forEach(batch::include);
        long since = load.settleAll() ? Long.MAX_VALUE : sentAt - SETTLEMENT_WAIT_MILLIS;
        settlements.logs(rules, since, SETTLED_PER_REQUEST).forEach(batch::include);
        List<LogCheck> checks = new ArrayList<>();
        List<CeilingSpan> ceilings = new ArrayList<>();
        List<SlotLedger.Log> logs = new ArrayList<>();
        for (LogRef log : batch.logs()) {
            LimitScope scope = log.scope();
            LogCheck check = new LogCheck(log, window -> span(log, window, sentAt));
            addCeilings(check, checks.size(), ceilings, sentAt);
            LogSnapshots.probes(scope, detailed.contains(log)).forEach(check::add);
            if (batch.wantsForecast(log)) {
                check.addForecastProbes();
            }
            checks.add(check);
            logs.add(new SlotLedger.Log(
                    log.key(), scope.keep(), scope.spreadMicros(), check.spans(), settlements.take(log, sentAt)));
        }
        var request = new SlotLedger.Request(
                epoch,
                view.version(),
                seat.identity().incarnation(),
                rules.slack(),
                concurrency(load.inFlight()),
                load.queueReport(),
                logs,
                batch.asks());
        return ledger.grant(request).map(reply -> {
            long now = clock.millis();
            var observation = new LogSnapshots.Observation(sentAt, now, now + rules.lateness(), view, time);
            List<@Nullable ReleaseForecast> forecasts = new ArrayList<>();
            for (int i = 0; i < checks.size(); i++) {
                LogCheck check = checks.get(i);
                SlotLedger.Reading reading = reply.readings().get(i);
                if (allowances
                        .snapshots()
                        .observe(check.log(), check.spans(), reading, detailed.contains(check.log()), observation)) {
                    refresh.noteActivity();
                }
                forecasts.add(check.forecast(reading, check.spans()::get, now, time));
            }
            if (!detailed.isEmpty()) {
                refresh.noteRead(rules);
            }
            othersInFlight = reply.othersInFlight();
            raiseCeilings(ceilings, batch, reply);
            return new Outcome(reply, reasons(batch, checks, reply, load, now), forecasts);
        });
    }

    /** Tells the ledger of this replica's calls in flight, which it notes even while it grants nothing. */
    Future<Void> report(long inFlight) {
        SlotLedger.Concurrency concurrency = concurrency(inFlight);
        if (concurrency == null) {
            return Future.succeededFuture();
        }
        return ledger.grant(SlotLedger.Request.reporting(seat.identity().incarnation(), concurrency))
                .<Void>mapEmpty()
                .recover(failure ->
                        failure instanceof RedisNotReady ? Future.succeededFuture() : Future.failedFuture(failure));
    }

    private void addCeilings(LogCheck check, int index, List<CeilingSpan> added, long now) {
        GrantCeilings ceilings = allowances.ceilings();
        LimitScope scope = check.log().scope();
        if (!scope.keyed() && ceilings.capsRate(scope)) {
            Span span = Span.probe(CeilingSteps.RATE_WINDOW).allowing(ceilings.usableRate(scope, now));
            added.add(new CeilingSpan(index, check.add(span), null));
        }
        for (int i = 0; i < scope.windows().size(); i++) {
            LimitWindow window = scope.windows().get(i);
            if (ceilings.capsLevel(scope, window)) {
                Span span = check.spans().get(i).allowing(ceilings.usableLevel(check.log(), window));
                added.add(new CeilingSpan(index, check.add(span), window));
            }
        }
    }

    /** Only a log that this replica has just spent in, or was kept from by a ceiling, shows its demand. */
    private void raiseCeilings(List<CeilingSpan> ceilings, GrantBatch batch, SlotLedger.Reply reply) {
        if (ceilings.isEmpty()) {
            return;
        }
        boolean[] inDemand = new boolean[batch.logs().size()];
        long[] keptOut = new long[inDemand.length];
        for (int i = 0; i < batch.asks().size(); i++) {
            SlotLedger.Ask ask = batch.asks().get(i);
            Grant grant = reply.grants().get(i);
            boolean byCeiling = grant.count() < ask.count()
                    && grant.log() != Grant.CONCURRENCY
                    && grant.span()
                            >= batch.logs().get(grant.log()).scope().windows().size();
            for (SlotLedger.Charge charge : ask.charges()) {
                inDemand[charge.log()] |= byCeiling || grant.count() > 0;
                keptOut[charge.log()] += byCeiling ? (ask.count() - grant.count()) * charge.cost() : 0;
            }
        }
        for (CeilingSpan ceiling : ceilings) {
            LogRef log = batch.logs().get(ceiling.log);
            long wanted = reply.readings().get(ceiling.log).used().get(ceiling.span) + keptOut[ceiling.log];
            if (inDemand[ceiling.log] && ceiling.window == null) {
                allowances.ceilings().wantRate(log.scope(), wanted);
            } else if (inDemand[ceiling.log] && ceiling.window != null) {
                allowances.ceilings().wantLevel(log, ceiling.window, wanted);
            }
        }
    }

    private List<@Nullable WaitReason> reasons(
            GrantBatch batch, List<LogCheck> checks, SlotLedger.Reply reply, Load load, long now) {
        List<@Nullable WaitReason> reasons = new ArrayList<>();
        boolean onlyYielded = !batch.asks().isEmpty();
        for (int i = 0; i < batch.asks().size(); i++) {
            SlotLedger.Ask ask = batch.asks().get(i);
            Grant grant = reply.grants().get(i);
            onlyYielded &= grant.count() == 0 && grant.span() == Grant.LEFT_FOR_OTHERS;
            if (grant.count() == ask.count()) {
                reasons.add(null);
            } else if (grant.log() == Grant.CONCURRENCY) {
                reasons.add(WaitReason.concurrency(now, load.likelyConcurrencyWait()));
            } else {
                reasons.add(reason(
                        ask, grant, checks.get(grant.log()), reply.readings().get(grant.log()), now));
            }
        }
        if (!batch.asks().isEmpty()) {
            yieldMillis = onlyYielded ? Math.min(LONGEST_YIELD, 2 * yieldMillis) : SHORTEST_YIELD;
        }
        return reasons;
    }

    private @Nullable WaitReason reason(
            SlotLedger.Ask ask, Grant grant, LogCheck check, SlotLedger.Reading reading, long now) {
        LogRef log = check.log();
        long due = now + Math.max(1, grant.dueIn());
        if (grant.span() == Grant.SPREAD) {
            return check.spread(due, log.scope().spreadMicros());
        }
        if (grant.span() == Grant.LEFT_FOR_OTHERS) {
            LimitWindow fullest = check.fullest(reading);
            return WaitReason.spent(log.key(), fullest, now + yieldMillis, now + yieldMillis, fullest.count());
        }
        LimitWindow window = check.windowOf(grant.span());
        if (window == null) {
            return null;
        }
        long cost = LogCheck.costIn(ask, grant.log());
        long room = check.spans().get(grant.span()).allowed(ask.high())
                - reading.used().get(grant.span());
        if (grant.dueIn() > WaitReason.BRIEF
                && room < cost
                && room + allowances.lostInRedis(log, window, now) >= cost) {
            return WaitReason.uncountable(log.key(), window, now, due);
        }
        return WaitReason.spent(
                check.lineKey(grant.span(), ask, cost), window, due, now + grant.sureIn(), window.count());
    }

    /** The upstream's own log, and the others in turn. */
    private Set<LogRef> nextDetailed(LimitRules rules) {
        List<LogRef> all = rules.unkeyed();
        if (!refresh.take() || all.isEmpty()) {
            return Set.of();
        }
        Set<LogRef> detailed = new LinkedHashSet<>(all.subList(0, 1));
        while (detailed.size() < Math.min(SnapshotRefresh.LOGS_AT_ONCE, all.size())) {
            nextDetailed = (nextDetailed + 1) % all.size();
            detailed.add(all.get(nextDetailed));
        }
        return detailed;
    }

    private Span span(LogRef log, LimitWindow window, long now) {
        long allowed = window.shadow() ? LimitWindow.UNLIMITED : allowances.inRedis(log, window, now);
        long others = window.shadow() ? allowed : allowed - allowances.rules().reserved(allowed);
        if (!window.fixed()) {
            return new Span(window.length(), 0, 0, allowed, others);
        }
        LimitWindow.Period period = window.periodAt(seat.time().earliest(now));
        return new Span(0, period.start(), period.end(), allowed, others);
    }

    private SlotLedger.@Nullable Concurrency concurrency(long inFlight) {
        LimitRules rules = allowances.rules();
        long most = rules.quota().concurrency();
        long withheld = rules.quota().shares() ? seat.view().withheld().of(most) : 0;
        return most == 0 ? null : new SlotLedger.Concurrency(most - withheld, inFlight, rules.longestCall());
    }
}
