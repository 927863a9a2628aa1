package dev.sluice.ratelimit.ledger;

import dev.sluice.core.BinarySearch;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.Predicate;

/** A log of spent slots in memory. It behaves exactly as {@code slot-log.lua} does, which explains the structure. */
public final class SlotLog {
    private static final int THIN_ABOVE = 4096;
    private static final int THIN_TO = 128;
    private static final int TRIM_EVERY = 32;

    private record Entry(long stamp, long before) {}

    private record Slots(long stamp, long count) {}

    private record Mark(long total, long at) {}

    private final List<Entry> entries = new ArrayList<>(1);
    private final TreeMap<Long, Long> pending = new TreeMap<>();
    private Map<String, Mark> marks = Map.of();
    private String epoch;
    private long createdAt;
    private long keep;
    private long total;
    private long settled;
    private long waiting;
    private long last = Long.MIN_VALUE;
    private long appends;
    private long nextMicros = Long.MIN_VALUE / 2;

    SlotLog(String epoch, long now) {
        this.epoch = epoch;
        this.createdAt = now;
    }

    /** Brings the log up to {@code now}. */
    void open(String currentEpoch, long keepFor, long now) {
        keep = keepFor;
        if (!epoch.equals(currentEpoch)) {
            mark(source(epoch, createdAt), total, now);
            epoch = currentEpoch;
            createdAt = now;
        }
        while (!pending.isEmpty() && pending.firstKey() <= now) {
            Map.Entry<Long, Long> due = pending.pollFirstEntry();
            waiting -= due.getValue();
            append(due.getKey(), due.getValue());
        }
        if (appends >= TRIM_EVERY) {
            appends = 0;
            entries.subList(0, firstAfter(now - keep)).clear();
            if (entries.size() > THIN_ABOVE) {
                thin(now);
            }
        }
    }

    /** Names a log as the source of a write-back. A log that expires and is made again is another source. */
    public static String source(String epoch, long createdAt) {
        return epoch + ":" + createdAt;
    }

    long createdAt() {
        return createdAt;
    }

    long total() {
        return total;
    }

    long nextMicros() {
        return nextMicros;
    }

    void spreadUntil(long micros) {
        nextMicros = micros;
    }

    boolean expired(long now) {
        return Math.max(Math.max(last, pending.isEmpty() ? createdAt : pending.lastKey()), nextMicros / 1000) + keep
                < now;
    }

    void spend(long stamp, long count) {
        pending.merge(stamp, count, Long::sum);
        waiting += count;
        total += count;
    }

    void settle(SlotLedger.Settle settle, long now) {
        long count = Math.min(pending.getOrDefault(settle.stamp(), 0L), settle.count());
        if (count > 0) {
            pending.computeIfPresent(settle.stamp(), (stamp, left) -> left == count ? null : left - count);
            waiting -= count;
            if (settle.age() != SlotLedger.Settle.REFUND) {
                append(now + 1 - settle.age(), count);
            }
        }
    }

    /** How many slots are pending or stamped after {@code edge}. */
    public long count(long edge) {
        return last <= edge ? waiting : waiting + settled - before(firstAfter(edge));
    }

    /** The stamp of the newest slot that must leave before at most {@code most} remain, unless that is pending. */
    OptionalLong stampLeaving(long most) {
        if (waiting > most) {
            return OptionalLong.empty();
        }
        long target = settled - (most - waiting);
        return OptionalLong.of(entries.get(first(entry -> entry.before >= target) - 1).stamp);
    }

    void merge(SlotLedger.History history, long now) {
        Mark mark = marks.get(history.source());
        long missing = history.total() - (mark == null ? 0 : mark.total);
        if (missing > 0) {
            mark(history.source(), history.total(), now);
        }
        List<Slots> past = new ArrayList<>();
        for (SlotLedger.Batch batch : history.newest()) {
            long stamp = now + 1 - batch.age();
            long count = Math.min(missing, batch.count());
            if (count > 0 && stamp > now) {
                spend(stamp, count);
            } else if (count > 0 && stamp > now - keep) {
                past.add(new Slots(stamp, count));
                total += count;
            }
            missing -= count;
        }
        if (!past.isEmpty()) {
            past.addAll(takeAll());
            past.sort(Comparator.comparingLong(Slots::stamp));
            past.forEach(slots -> append(slots.stamp, slots.count));
        }
    }

    /** This log for another to merge, with older slots rounded to later stamps. */
    public SlotLedger.History history(String key, String owner, long now) {
        List<SlotLedger.Batch> newest = new ArrayList<>();
        pending.descendingMap().forEach((stamp, count) -> newest.add(new SlotLedger.Batch(now - stamp, count)));
        int end = entries.size();
        while (end > 0 && entries.get(end - 1).stamp > now - keep) {
            long age = now - entries.get(end - 1).stamp;
            int start = firstAfter(now - age - Math.max(0, age) / THIN_TO - 1);
            newest.add(new SlotLedger.Batch(age, before(end) - before(start)));
            end = start;
        }
        return new SlotLedger.History(key, keep, source(owner, createdAt), total, newest);
    }

    private void append(long stamp, long count) {
        if (count > 0 && stamp > last) {
            entries.add(new Entry(stamp, settled));
            last = stamp;
            appends++;
        }
        settled += count;
    }

    private void thin(long now) {
        List<Slots> all = takeAll();
        long from = all.get(0).stamp;
        long carried = 0;
        for (int i = 0; i < all.size(); i++) {
            carried += all.get(i).count;
            long later = i + 1 < all.size() ? all.get(i + 1).stamp : now;
            if (i + 1 == all.size() || (later - from) * THIN_TO > now - later) {
                append(all.get(i).stamp, carried);
                from = later;
                carried = 0;
            }
        }
    }

    private List<Slots> takeAll() {
        List<Slots> all = new ArrayList<>();
        for (int i = 0; i < entries.size(); i++) {
            all.add(new Slots(entries.get(i).stamp, before(i + 1) - before(i)));
        }
        settled = before(0);
        last = Long.MIN_VALUE;
        entries.clear();
        return all;
    }

    private void mark(String source, long had, long now) {
        marks = new HashMap<>(marks);
        marks.values().removeIf(mark -> mark.at + keep + 60_000 <= now);
        marks.put(source, new Mark(had, now));
    }

    private long before(int index) {
        return index < entries.size() ? entries.get(index).before : settled;
    }

    private int firstAfter(long stamp) {
        return first(entry -> entry.stamp > stamp);
    }

    /** The index of the first entry that passes a test which all later ones pass too. */
    private int first(Predicate<Entry> test) {
        return (int) BinarySearch.first(0, entries.size(), index -> test.test(entries.get((int) index)));
    }
}
