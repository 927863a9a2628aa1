package dev.sluice.limit;

import dev.sluice.call.Clock;
import dev.sluice.limit.Ledger.Span;
import dev.sluice.seat.Seat;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Takes slots from this replica's share while Redis is away, and logs them for the write-back. */
final class ShareSource implements Source {
    private final Seat seat;
    private final Clock clock;
    private final Allowances allowances;
    private final Supplier<List<Long>> otherPlaces;
    private final MemoryLedger ledger;
    private final Settlements settlements = new Settlements();

    ShareSource(Seat seat, Clock clock, Allowances allowances, Supplier<List<Long>> otherPlaces) {
        this.seat = seat;
        this.clock = clock;
        this.allowances = allowances;
        this.otherPlaces = otherPlaces;
        this.ledger = new MemoryLedger(clock::millis);
    }

    @Override
    public Settlements settlements() {
        return settlements;
    }

    @Override
    public boolean hasRoomFor(String key) {
        return ledger.hasRoomFor(key);
    }

    @Override
    public Future<Ledger.Reply> ask(Round round, long inFlight) {
        long now = clock.millis();
        settlements.accounts(allowances.rules(), Integer.MAX_VALUE).forEach(round::include);
        List<Ledger.Log> logs = round.describe(account -> {
            Scope scope = account.scope();
            List<Span> spans = scope.windows().stream()
                    .map(window -> span(account, window, now))
                    .toList();
            long spread = (long) (scope.spreadMicros() / seat.fraction());
            return new Ledger.Log(account.key(), scope.keep(), spread, spans, settlements.take(account, now));
        });
        var request = new Ledger.Request("", 0, allowances.rules().slack(), places(inFlight, now), logs, round.asks());
        return ledger.grant(request).map(reply -> {
            List<Ledger.Grant> grants = new ArrayList<>();
            for (int i = 0; i < reply.grants().size(); i++) {
                grants.add(foresee(reply.grants().get(i), round.asks().get(i), round, now));
            }
            List<Ledger.Reading> readings = new ArrayList<>();
            for (int i = 0; i < logs.size(); i++) {
                readings.add(scaled(
                        reply.readings().get(i),
                        logs.get(i),
                        round.accounts().get(i).scope()));
            }
            return new Ledger.Reply(reply.stamp(), grants, readings, otherPlaces.get());
        });
    }

    /** For the meters: each limit shows as full as this replica's share of it is. */
    private Ledger.Reading scaled(Ledger.Reading own, Ledger.Log log, Scope scope) {
        List<Long> used = new ArrayList<>();
        for (int i = 0; i < own.used().size(); i++) {
            double free = Math.max(0, log.spans().get(i).allowed() - own.used().get(i)) / seat.fraction();
            used.add((long) Math.max(own.used().get(i), scope.windows().get(i).count() - free));
        }
        return new Ledger.Reading(own.born(), own.total(), used);
    }

    /** Each log of own grants, to be turned into a history at the time it is sent. */
    List<LongFunction<Ledger.History>> histories() {
        List<LongFunction<Ledger.History>> histories = new ArrayList<>();
        ledger.logs()
                .forEach((key, log) ->
                        histories.add(now -> log.history(key, seat.identity().incarnation(), now)));
        return histories;
    }

    /** The ledger takes an allowance to be constant, but a share grows as the unseen slots age. */
    private Ledger.Grant foresee(Ledger.Grant grant, Ledger.Ask ask, Round round, long now) {
        if (grant.count() == ask.count() || grant.log() == Ledger.Grant.PLACES || grant.span() == Ledger.Grant.SPREAD) {
            return grant;
        }
        Account account = round.accounts().get(grant.log());
        Window window = account.scope().windows().get(grant.span());
        SlotLog own = ledger.logs().get(account.key());
        long reserved = ask.high() ? 0 : reserved(window);
        long lateness = allowances.rules().lateness();
        long low = now + 1;
        long high = now + window.keep() + lateness + Seat.LEASE;
        while (low < high) {
            long middle = (low + high) >> 1;
            long edge = window.edge(middle, seat.time());
            long used = own == null || edge >= now ? 0 : own.count(edge);
            if (allowances.onShare(account, window, middle) - reserved - used >= ask.cost()) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        long dueIn = low - now;
        return new Ledger.Grant(
                grant.count(), grant.log(), grant.span(), dueIn, dueIn + grant.sureIn() - grant.dueIn());
    }

    private Span span(Account account, Window window, long now) {
        long allowed = window.shadow() ? Ledger.UNLIMITED : allowances.onShare(account, window, now);
        long others = window.shadow() ? allowed : allowed - reserved(window);
        return window.fixed()
                ? new Span(0, window.edge(now, seat.time()), now + 1, allowed, others)
                : new Span(window.length(), 0, 0, allowed, others);
    }

    private long reserved(Window window) {
        return allowances.rules().reserved(seat.share(window.count()));
    }

    /** This replica's places, less those that others were last seen to hold beyond as many, until those calls end. */
    private Ledger.@Nullable Places places(long inFlight, long now) {
        Rules rules = allowances.rules();
        long most = rules.quota().concurrency();
        if (most == 0) {
            return null;
        }
        long share = seat.share(most);
        long borrowed = 0;
        if (now < seat.unseenUntil() + rules.longestCall()) {
            long fair = Math.max(
                    share, -Math.floorDiv(-most, Math.max(1, seat.members().size())));
            borrowed = otherPlaces.get().stream()
                    .mapToLong(held -> Math.max(0, held - fair))
                    .sum();
        }
        return new Ledger.Places("", share - borrowed, inFlight, rules.longestCall());
    }
}
