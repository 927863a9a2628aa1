package dev.sluice.ratelimit.unseen;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.HashMap;
import java.util.Map;

/**
 * The ceilings that replicas have announced, in Redis's time. Sets merge in any order.
 *
 * @param uncappedUntil until then slots may have been granted with no ceiling at all
 */
record CeilingSet(Map<Ceiling, Period> ceilings, long uncappedUntil) {
    static final CeilingSet EMPTY = new CeilingSet(Map.of(), 0);
    static final String FIELD = "ceilings";

    /** At most {@code slots} in whatever {@code subject} names. */
    record Ceiling(String subject, long slots) {}

    record Period(long from, long until) {
        Period spanning(Period other) {
            return new Period(Math.min(from, other.from), Math.max(until, other.until));
        }
    }

    static CeilingSet of(String subject, long slots, long from, long until) {
        return new CeilingSet(Map.of(new Ceiling(subject, slots), new Period(from, until)), 0);
    }

    static CeilingSet read(JsonObject json) {
        Map<Ceiling, Period> ceilings = new HashMap<>();
        for (Object each : json.getJsonArray("announced")) {
            JsonArray entry = (JsonArray) each;
            ceilings.put(
                    new Ceiling(entry.getString(0), entry.getLong(1)), new Period(entry.getLong(2), entry.getLong(3)));
        }
        return new CeilingSet(ceilings, json.getLong("uncapped-until"));
    }

    JsonObject toJson() {
        JsonArray announced = new JsonArray();
        ceilings.forEach((ceiling, period) ->
                announced.add(JsonArray.of(ceiling.subject, ceiling.slots, period.from, period.until)));
        return JsonObject.of("uncapped-until", uncappedUntil, "announced", announced);
    }

    CeilingSet merge(CeilingSet other) {
        if (covers(other)) {
            return this;
        }
        Map<Ceiling, Period> all = new HashMap<>(ceilings);
        other.ceilings.forEach((ceiling, period) -> all.merge(ceiling, period, Period::spanning));
        return new CeilingSet(all, Math.max(uncappedUntil, other.uncappedUntil));
    }

    /** Whether merging {@code other} would add nothing. */
    boolean covers(CeilingSet other) {
        for (Map.Entry<Ceiling, Period> entry : other.ceilings.entrySet()) {
            Period own = ceilings.get(entry.getKey());
            if (own == null || !own.spanning(entry.getValue()).equals(own)) {
                return false;
            }
        }
        return uncappedUntil >= other.uncappedUntil;
    }

    CeilingSet withoutEndedBefore(long time) {
        if (ceilings.values().stream().allMatch(period -> period.until >= time)) {
            return this;
        }
        Map<Ceiling, Period> kept = new HashMap<>(ceilings);
        kept.values().removeIf(period -> period.until < time);
        return new CeilingSet(kept, uncappedUntil);
    }

    /** The highest ceiling on a subject at any moment between two times, or 0. */
    long highest(String subject, long from, long to) {
        long highest = 0;
        for (Map.Entry<Ceiling, Period> entry : ceilings.entrySet()) {
            if (entry.getValue().until >= from
                    && entry.getValue().from <= to
                    && entry.getKey().subject.equals(subject)) {
                highest = Math.max(highest, entry.getKey().slots);
            }
        }
        return highest;
    }

    /** The sum of the highest ceilings since {@code from} on all subjects that begin with {@code prefix}. */
    long sum(String prefix, long from) {
        Map<String, Long> highest = new HashMap<>();
        ceilings.forEach((ceiling, period) -> {
            if (period.until >= from && ceiling.subject.startsWith(prefix)) {
                highest.merge(ceiling.subject, ceiling.slots, Math::max);
            }
        });
        return highest.values().stream().mapToLong(Long::longValue).sum();
    }
}
