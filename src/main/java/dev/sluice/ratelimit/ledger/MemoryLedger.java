package dev.sluice.ratelimit.ledger;

import dev.sluice.cluster.roster.Roster;
import dev.sluice.ratelimit.rules.LimitWindow;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.redis.client.Request;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** The ledger of a single node, and of a replica on its share. It answers exactly as {@code slot-grant.lua} does. */
public final class MemoryLedger implements SlotLedger {
    /** Logs that are kept at once. Forgetting one would forget spent slots, so calls that need another are refused. */
    static final int MAX_LOGS = 100_000;

    private static final long LATE_TIMER_MICROS = 10_000;

    /** What a replica has reported, which counts until a time. */
    private record Reported<T>(T value, long until) {}

    private final LongSupplier clock;
    private final Map<String, SlotLog> logs = new HashMap<>();
    private final Map<String, Reported<Long>> inFlight = new HashMap<>();
    private final Map<String, Reported<Buffer>> queueReports = new HashMap<>();
    private long sweptAt;

    public MemoryLedger(LongSupplier clock) {
        this.clock = clock;
        sweptAt = clock.getAsLong();
    }

    @Override
    public Future<Reply> grant(Request request) {
        long now = clock.getAsLong();
        sweep(now);
        long grain = Math.max(1, request.slack() / 16);
        long stamp = -Math.floorDiv(-(now + 1 + request.slack()), grain) * grain;
        List<OpenLog> opened = new ArrayList<>();
        request.logs()
                .forEach(log -> opened.add(new OpenLog(log, open(log.key(), request.epoch(), log.keep(), now), now)));
        Concurrency limit = request.concurrency();
        List<Long> others = limit == null ? List.of() : ofOthers(inFlight, request.replica(), now);
        long free = limit == null
                ? LimitWindow.UNLIMITED
                : limit.most() - limit.inFlight() - others.stream().reduce(0L, Long::sum);
        long taken = 0;
        List<Grant> grants = new ArrayList<>();
        for (Ask ask : request.asks()) {
            Grant grant = serve(ask, opened, free - taken - ask.callsAhead(), stamp);
            grants.add(grant);
            taken += grant.count();
        }
        if (limit != null && limit.inFlight() + taken > 0) {
            inFlight.put(request.replica(), new Reported<>(limit.inFlight() + taken, now + limit.holdFor()));
        }
        List<Reading> readings = new ArrayList<>();
        for (OpenLog each : opened) {
            if (each.log.total() > 0) {
                logs.put(each.wanted.key(), each.log);
            }
            readings.add(new Reading(each.log.createdAt(), each.log.total(), each.used));
        }
        return Future.succeededFuture(new Reply(stamp, grants, readings, others, exchangeReports(request, now)));
    }

    @Override
    public Future<Void> merge(String epoch, List<History> histories) {
        long now = clock.getAsLong();
        for (History history : histories) {
            SlotLog log = open(history.key(), epoch, history.keep(), now);
            log.merge(history, now);
            logs.put(history.key(), log);
        }
        return Future.succeededFuture();
    }

    @Override
    public boolean hasRoomFor(String key) {
        sweep(clock.getAsLong());
        return logs.size() < MAX_LOGS || logs.containsKey(key);
    }

    /** The logs by key, to read. */
    public Map<String, SlotLog> logs() {
        sweep(clock.getAsLong());
        return Collections.unmodifiableMap(logs);
    }

    private static Grant serve(Ask ask, List<OpenLog> opened, long mayStart, long stamp) {
        long granted = Math.max(0, Math.min(ask.count(), mayStart));
        for (Charge charge : ask.charges()) {
            granted = Math.min(granted, opened.get(charge.log()).callsThatFit(charge, ask.high()));
        }
        Grant grant = new Grant((int) granted, Grant.CONCURRENCY, 0, 0, 0);
        for (Charge charge : ask.charges()) {
            OpenLog log = opened.get(charge.log());
            log.spend(stamp, granted * charge.cost());
            Grant block = granted < ask.count() ? log.block(charge, ask.high(), stamp) : null;
            if (block != null && (grant.log() == Grant.CONCURRENCY || block.dueIn() > grant.dueIn())) {
                grant = new Grant(grant.count(), charge.log(), block.span(), block.dueIn(), block.sureIn());
            }
        }
        return grant;
    }

    private SlotLog open(String key, String epoch, long keep, long now) {
        SlotLog log = logs.get(key);
        log = log == null ? new SlotLog(epoch, now) : log;
        log.open(epoch, keep, now);
        return log;
    }

    private List<Buffer> exchangeReports(Request request, long now) {
        Buffer own = request.queueReport();
        if (own == null) {
            return List.of();
        }
        List<Buffer> others = ofOthers(queueReports, request.replica(), now);
        if (own.length() > 0) {
            queueReports.put(request.replica(), new Reported<>(own, now + Roster.LEASE));
        }
        return others;
    }

    /** Drops a replica's own entry and those that have expired, and gives the rest. */
    private static <T> List<T> ofOthers(Map<String, Reported<T>> entries, String replica, long now) {
        entries.remove(replica);
        entries.values().removeIf(entry -> entry.until <= now);
        return entries.values().stream().map(Reported::value).toList();
    }

    private void sweep(long now) {
        if (now - sweptAt >= 1000) {
            sweptAt = now;
            logs.values().removeIf(log -> log.expired(now));
        }
    }

    /** A log during one request. */
    private static final class OpenLog {
        private final Log wanted;
        private final SlotLog log;
        private final long now;
        private final List<Long> used = new ArrayList<>();
        private @Nullable Grant closedBy;

        OpenLog(Log wanted, SlotLog log, long now) {
            this.wanted = wanted;
            this.log = log;
            this.now = now;
            wanted.settles().forEach(settle -> log.settle(settle, now));
            wanted.spans().forEach(span -> used.add(log.count(span.edge(now))));
        }

        long callsThatFit(Charge charge, boolean high) {
            long fits = LimitWindow.UNLIMITED;
            for (int i = 0; i < used.size(); i++) {
                fits = Math.min(
                        fits, (wanted.spans().get(i).allowed(high) - used.get(i) - charge.ahead()) / charge.cost());
            }
            if (wanted.spreadMicros() > 0) {
                long elapsed = now * 1000 - spreadStart() - charge.ahead() * wanted.spreadMicros();
                fits = Math.min(fits, Math.floorDiv(elapsed, wanted.spreadMicros() * charge.cost()) + 1);
            }
            return closedBy == null ? Math.max(0, fits) : 0;
        }

        void spend(long stamp, long count) {
            if (count > 0) {
                log.spend(stamp, count);
                used.replaceAll(before -> before + count);
                if (wanted.spreadMicros() > 0) {
                    log.spreadUntil(spreadStart() + count * wanted.spreadMicros());
                }
            }
        }

        /** What keeps one more call out, if anything. It then keeps out later asks too, unless this one can never fit. */
        @Nullable
        Grant block(Charge charge, boolean high, long stamp) {
            if (closedBy != null) {
                return closedBy;
            }
            Grant block = null;
            if (wanted.spreadMicros() > 0 && log.nextMicros() > now * 1000) {
                long dueIn = -Math.floorDiv(-log.nextMicros(), 1000) - now;
                block = new Grant(0, 0, Grant.SPREAD, dueIn, dueIn);
            }
            for (int i = 0; i < used.size(); i++) {
                Span span = wanted.spans().get(i);
                long most = span.allowed(high) - charge.cost();
                if (used.get(i) > most) {
                    OptionalLong leaving =
                            most < 0 || span.window() == 0 ? OptionalLong.empty() : log.stampLeaving(most);
                    long due = span.window() > 0 ? leaving.orElse(now) + span.window() : span.until();
                    long sure = span.window() > 0 ? leaving.orElse(stamp) + span.window() : span.until();
                    if (block == null || due - now > block.dueIn()) {
                        block = new Grant(0, 0, i, due - now, sure - now);
                    }
                }
            }
            if (block == null && charge.ahead() > 0 && callsThatFit(charge, high) == 0) {
                block = new Grant(0, 0, Grant.LEFT_FOR_OTHERS, 0, 0);
            }
            closedBy = block == null || wanted.tooSmallFor(charge.cost(), high) ? null : block;
            return block;
        }

        private long spreadStart() {
            return now * 1000 - log.nextMicros() <= LATE_TIMER_MICROS ? log.nextMicros() : now * 1000;
        }
    }
}
