package dev.sluice.limit;

import io.vertx.core.Future;
import io.vertx.redis.client.Request;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** The ledger of a single node, and of a replica on its share. {@code slot-grant.lua} is its twin. */
final class MemoryLedger implements Ledger {
    /** Logs that are kept at once. Forgetting one would forget spent slots, so calls that need another are refused. */
    static final int MAX_LOGS = 100_000;

    private static final long LATE_TIMER_MICROS = 10_000;

    private record Held(long count, long until) {}

    private final LongSupplier clock;
    private final Map<String, SlotLog> logs = new HashMap<>();
    private final Map<String, Held> places = new HashMap<>();
    private long sweptAt;

    MemoryLedger(LongSupplier clock) {
        this.clock = clock;
        sweptAt = clock.getAsLong();
    }

    @Override
    public Future<Reply> grant(Request request) {
        long now = clock.getAsLong();
        sweep(now);
        long grain = Math.max(1, request.slack() / 16);
        long stamp = -Math.floorDiv(-(now + 1 + request.slack()), grain) * grain;
        List<Page> pages = new ArrayList<>();
        request.logs().forEach(log -> pages.add(new Page(log, open(log.key(), request.epoch(), log.keep(), now), now)));

        Places mine = request.places();
        List<Long> others = mine == null ? List.of() : otherPlaces(mine.owner(), now);
        long free = mine == null
                ? UNLIMITED
                : mine.most() - mine.held() - others.stream().reduce(0L, Long::sum);
        long taken = 0;
        List<Grant> grants = new ArrayList<>();
        for (Ask ask : request.asks()) {
            Grant grant = serve(ask, pages, free - taken, stamp);
            grants.add(grant);
            taken += grant.count();
        }
        if (mine != null) {
            places.put(mine.owner(), new Held(mine.held() + taken, now + mine.holdFor()));
        }
        List<Reading> readings = new ArrayList<>();
        for (Page page : pages) {
            if (page.log.total() > 0) {
                logs.put(page.wanted.key(), page.log);
            }
            readings.add(new Reading(page.log.born(), page.log.total(), page.used));
        }
        return Future.succeededFuture(new Reply(stamp, grants, readings, others));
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
    Map<String, SlotLog> logs() {
        sweep(clock.getAsLong());
        return Collections.unmodifiableMap(logs);
    }

    private static Grant serve(Ask ask, List<Page> pages, long freePlaces, long stamp) {
        long granted = Math.max(0, Math.min(ask.count(), freePlaces));
        for (int index : ask.logs()) {
            granted = Math.min(granted, pages.get(index).room(ask));
        }
        Grant grant = new Grant((int) granted, Grant.PLACES, 0, 0, 0);
        for (int index : ask.logs()) {
            Page page = pages.get(index);
            page.spend(stamp, granted * ask.cost());
            Grant block = granted < ask.count() ? page.block(ask, stamp) : null;
            if (block != null && (grant.log() == Grant.PLACES || block.dueIn() > grant.dueIn())) {
                grant = new Grant(grant.count(), index, block.span(), block.dueIn(), block.sureIn());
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

    private List<Long> otherPlaces(String owner, long now) {
        places.remove(owner);
        places.values().removeIf(held -> held.until <= now || held.count == 0);
        return places.values().stream().map(Held::count).toList();
    }

    private void sweep(long now) {
        if (now - sweptAt >= 1000) {
            sweptAt = now;
            logs.values().removeIf(log -> log.expired(now));
        }
    }

    /** A log during one request. */
    private static final class Page {
        private final Log wanted;
        private final SlotLog log;
        private final long now;
        private final List<Long> used = new ArrayList<>();
        private @Nullable Grant closedBy;

        Page(Log wanted, SlotLog log, long now) {
            this.wanted = wanted;
            this.log = log;
            this.now = now;
            wanted.settles().forEach(settle -> log.settle(settle, now));
            wanted.spans().forEach(span -> used.add(log.count(span.edge(now))));
        }

        long room(Ask ask) {
            long fits = UNLIMITED;
            for (int i = 0; i < used.size(); i++) {
                fits = Math.min(fits, (wanted.spans().get(i).allowed(ask.high()) - used.get(i)) / ask.cost());
            }
            if (wanted.spreadMicros() > 0) {
                fits = Math.min(
                        fits, Math.floorDiv(now * 1000 - spreadStart(), wanted.spreadMicros() * ask.cost()) + 1);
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
        Grant block(Ask ask, long stamp) {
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
                long most = span.allowed(ask.high()) - ask.cost();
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
            closedBy = block == null || wanted.tooSmallFor(ask) ? null : block;
            return block;
        }

        private long spreadStart() {
            return now * 1000 - log.nextMicros() <= LATE_TIMER_MICROS ? log.nextMicros() : now * 1000;
        }
    }
}
