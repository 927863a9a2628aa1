package dev.sluice.limit;

import dev.sluice.call.Clock;
import dev.sluice.limit.Ledger.Span;
import dev.sluice.redis.Unsettled;
import dev.sluice.seat.Seat;
import dev.sluice.seat.StoreTime;
import dev.sluice.seat.View;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Takes slots from the ledger that all replicas share, and keeps copies of what it sees there. */
final class SharedSource implements Source {
    private static final int OUTLINES_PER_BEAT = 16;
    private static final int SETTLED_PER_ROUND = 128;

    private final Ledger ledger;
    private final Seat seat;
    private final Clock clock;
    private final Allowances allowances;
    private final Copies copies;
    private Settlements settlements = new Settlements();
    private String epoch = "";
    private boolean outlineDue;
    private int nextOutline;
    private List<Long> otherPlaces = List.of();

    SharedSource(Ledger ledger, Seat seat, Clock clock, Allowances allowances, Copies copies) {
        this.ledger = ledger;
        this.seat = seat;
        this.clock = clock;
        this.allowances = allowances;
        this.copies = copies;
    }

    /** Has the next round refresh the copies, whether or not any call waits. */
    void refresh() {
        Rules rules = allowances.rules();
        outlineDue = !rules.unkeyed().isEmpty() || rules.quota().concurrency() > 0;
    }

    boolean refreshDue() {
        return outlineDue;
    }

    /** The calls in flight at each other replica, as last seen. */
    List<Long> otherPlaces() {
        return otherPlaces;
    }

    @Override
    public boolean hasRoomFor(String key) {
        return ledger.hasRoomFor(key);
    }

    @Override
    public Settlements settlements() {
        return settlements;
    }

    @Override
    public Future<Ledger.Reply> ask(Round round, long inFlight) {
        Rules rules = allowances.rules();
        View view = seat.view();
        StoreTime time = seat.time();
        long sentAt = clock.millis();
        if (!epoch.equals(view.epoch())) {
            // A stamp from before a loss could settle another call's slot.
            epoch = view.epoch();
            settlements = new Settlements();
        }
        Set<Account> outlined = outlines(rules);
        outlined.forEach(round::include);
        settlements.accounts(rules, SETTLED_PER_ROUND).forEach(round::include);
        List<Ledger.Log> logs = round.describe(account -> {
            Scope scope = account.scope();
            List<Span> spans = new ArrayList<>();
            scope.windows().forEach(window -> spans.add(span(scope, window, sentAt)));
            spans.addAll(Copies.probes(scope, outlined.contains(account)));
            return new Ledger.Log(
                    account.key(), scope.keep(), scope.spreadMicros(), spans, settlements.take(account, sentAt));
        });
        var request = new Ledger.Request(epoch, view.version(), rules.slack(), places(inFlight), logs, round.asks());
        return ledger.grant(request).map(reply -> {
            long now = clock.millis();
            var occasion = new Copies.Occasion(sentAt, now, now + rules.lateness(), view, time);
            for (int i = 0; i < logs.size(); i++) {
                Account account = round.accounts().get(i);
                copies.observe(
                        account, logs.get(i).spans(), reply.readings().get(i), outlined.contains(account), occasion);
            }
            otherPlaces = reply.otherPlaces();
            return reply;
        });
    }

    /** Tells the ledger of this replica's calls in flight, which it notes even while it grants nothing. */
    Future<Void> report(long inFlight) {
        Ledger.Places places = places(inFlight);
        if (places == null) {
            return Future.succeededFuture();
        }
        return ledger.grant(new Ledger.Request("", 0, 0, places, List.of(), List.of()))
                .<Void>mapEmpty()
                .recover(failure ->
                        failure instanceof Unsettled ? Future.succeededFuture() : Future.failedFuture(failure));
    }

    private Set<Account> outlines(Rules rules) {
        List<Account> all = rules.unkeyed();
        boolean due = outlineDue;
        outlineDue = false;
        if (!due || all.isEmpty()) {
            return Set.of();
        }
        Set<Account> outlines = new LinkedHashSet<>(all.subList(0, 1));
        while (outlines.size() < Math.min(OUTLINES_PER_BEAT, all.size())) {
            nextOutline = (nextOutline + 1) % all.size();
            outlines.add(all.get(nextOutline));
        }
        return outlines;
    }

    private Span span(Scope scope, Window window, long now) {
        long allowed = window.shadow() ? Ledger.UNLIMITED : allowances.inRedis(scope, window, now);
        long others = window.shadow() ? allowed : allowed - allowances.rules().reserved(allowed);
        if (!window.fixed()) {
            return new Span(window.length(), 0, 0, allowed, others);
        }
        Window.Period period = window.periodAt(seat.time().earliest(now));
        return new Span(0, period.start(), period.end(), allowed, others);
    }

    private Ledger.@Nullable Places places(long inFlight) {
        Rules rules = allowances.rules();
        long most = rules.quota().concurrency();
        long withheld = rules.quota().shares() ? seat.view().withheld().of(most) : 0;
        return most == 0
                ? null
                : new Ledger.Places(seat.identity().incarnation(), most - withheld, inFlight, rules.longestCall());
    }
}
