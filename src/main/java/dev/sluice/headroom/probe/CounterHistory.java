package dev.sluice.headroom.probe;

import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Recent samples of a counter. */
public final class CounterHistory {
    private final long keepMillis;
    private final NavigableMap<Long, Long> counts = new TreeMap<>();

    public CounterHistory(long keepMillis) {
        this.keepMillis = keepMillis;
    }

    public void add(long now, long count) {
        counts.put(now, count);
        Long oldest = counts.floorKey(now - keepMillis);
        if (oldest != null) {
            counts.headMap(oldest).clear();
        }
    }

    /** The count at a time, interpolated. Before the first sample and after the last, it stands still. */
    double at(long time) {
        Map.Entry<Long, Long> before = counts.floorEntry(time);
        Map.Entry<Long, Long> after = counts.higherEntry(time);
        if (before == null || after == null) {
            return before != null ? before.getValue() : after != null ? after.getValue() : 0;
        }
        double part = (double) (time - before.getKey()) / (after.getKey() - before.getKey());
        return before.getValue() + part * (after.getValue() - before.getValue());
    }

    public double perSecond(long until, long overMillis) {
        return (at(until) - at(until - overMillis)) * 1000 / overMillis;
    }
}
