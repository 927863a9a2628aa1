package dev.sluice.limit;

import dev.sluice.limit.Ledger.Span;
import dev.sluice.seat.Seat;
import dev.sluice.seat.StoreTime;
import dev.sluice.seat.View;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** This replica's copies of the logs in Redis: its knowledge if it is cut off, and Redis's if that forgets. */
final class Copies {
    /** Copies of {@code per} values. Without its copy, a value's window counts as full on a share. */
    private static final int MAX_KEYED = 50_000;

    private static final int OUTLINE_STEPS = 16;

    private final Map<String, Copy> unkeyed = new HashMap<>();
    private final Map<String, Copy> keyed = new LinkedHashMap<>();

    /** Spans that show a log's shape beyond what its limits ask. */
    static List<Span> probes(Scope scope, boolean outline) {
        if (scope.keep() <= Seat.LEASE) {
            return List.of();
        }
        List<Span> probes = new ArrayList<>(List.of(Span.probe(Seat.LEASE)));
        for (Window window : scope.windows()) {
            for (int i = 1; outline && !window.fixed() && window.length() > Seat.LEASE && i < OUTLINE_STEPS; i++) {
                probes.add(Span.probe(window.length() * i / OUTLINE_STEPS));
            }
        }
        return probes;
    }

    /** When a request was sent and answered, and under which roster. */
    record Occasion(long sentAt, long receivedAt, long latestStamp, View view, StoreTime time) {}

    void observe(Account account, List<Span> spans, Ledger.Reading reading, boolean outline, Occasion when) {
        String source = SlotLog.source(when.view.epoch(), reading.born());
        Copy before = get(account);
        Copy copy;
        if (!outline
                && before != null
                && before.outlined()
                && before.source().equals(source)
                && before.view().equals(when.view)) {
            copy = before.grown(reading.total(), when.sentAt, when.latestStamp);
        } else {
            List<Copy.Probe> probes = new ArrayList<>();
            for (int i = 0; i < spans.size(); i++) {
                Span span = spans.get(i);
                long edge =
                        span.window() > 0 ? when.receivedAt + 1 - span.window() : when.time.latestLocal(span.since());
                probes.add(new Copy.Probe(edge, reading.used().get(i)));
            }
            List<Copy.Step> steps = Copy.steps(probes, when.latestStamp);
            copy = new Copy(account.scope(), source, reading.total(), when.sentAt, when.view, steps, outline);
        }
        if (account.scope().per() == null) {
            unkeyed.put(account.key(), copy);
        } else {
            keyed.remove(account.key());
            keyed.put(account.key(), copy);
            forgetOldest(when.receivedAt);
        }
    }

    @Nullable
    Copy get(Account account) {
        return (account.scope().per() == null ? unkeyed : keyed).get(account.key());
    }

    /** The time as of which the copies of all these logs are complete. */
    long oldest(List<Account> accounts, long now, long never) {
        long oldest = now;
        for (Account account : accounts) {
            Copy copy = get(account);
            oldest = Math.min(oldest, copy == null ? never : copy.asOf());
        }
        return oldest;
    }

    void retain(Rules rules) {
        unkeyed.keySet().removeIf(name -> rules.scope(name) == null);
    }

    /** Each copy from before {@code epoch}, to be turned into a history at the time it is sent. */
    List<LongFunction<Ledger.History>> olderThan(String epoch) {
        List<LongFunction<Ledger.History>> histories = new ArrayList<>();
        BiConsumer<String, Copy> add = (key, copy) -> {
            if (!copy.view().epoch().equals(epoch) && !copy.steps().isEmpty()) {
                histories.add(now -> copy.history(key, now));
            }
        };
        unkeyed.forEach(add);
        keyed.forEach(add);
        return histories;
    }

    void forgetOldest(long now) {
        Iterator<Copy> oldestFirst = keyed.values().iterator();
        while (oldestFirst.hasNext() && (oldestFirst.next().expired(now) || keyed.size() > MAX_KEYED)) {
            oldestFirst.remove();
        }
    }
}
