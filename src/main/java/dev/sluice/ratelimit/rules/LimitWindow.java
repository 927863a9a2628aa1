package dev.sluice.ratelimit.rules;

import dev.sluice.cluster.roster.RedisClockOffset;
import dev.sluice.policy.model.Limit;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Objects;

/** One limit's count and length, and where its edges lie. */
public record LimitWindow(Limit limit) {
    /** A count that allows anything, and is small enough to stay exact in Lua. */
    public static final long UNLIMITED = 10_000_000_000_000L;

    private static final long DAY = Duration.ofDays(1).toMillis();

    /** A calendar period, in milliseconds since 1970. */
    public record Period(long start, long end) {}

    /** Tells this limit from the others of its upstream or route, as in {@code 10/s per header:merchant-id}. */
    public String label() {
        return limit.rate().text()
                + (limit.per() == null ? "" : " per " + limit.per().text())
                + (limit.cost() == null ? "" : " cost " + limit.cost().text())
                + (fixed() ? " fixed" : "")
                + (shadow() ? " shadow" : "");
    }

    public long count() {
        return limit.rate().count();
    }

    public long length() {
        return limit.rate().window().toMillis();
    }

    public boolean fixed() {
        return limit.zone() != null;
    }

    public boolean shadow() {
        return limit.shadow();
    }

    /** How long a slot can count: a calendar day may have 25 hours. */
    public long keep() {
        return fixed() && length() > 3_600_000 ? length() + 7_200_000 : length();
    }

    /** The fixed window that holds {@code epochMillis}. */
    public Period periodAt(long epochMillis) {
        ZonedDateTime time = Instant.ofEpochMilli(epochMillis).atZone(Objects.requireNonNull(limit.zone()));
        if (limit.rate().monthly()) {
            LocalDate first = time.toLocalDate().withDayOfMonth(1);
            return period(first.atStartOfDay(), first.plusMonths(1).atStartOfDay(), time.getZone());
        }
        long offset = time.getOffset().getTotalSeconds() * 1000L;
        // The clock counts from a Monday, so that weeks begin on one.
        long intoPeriod = Math.floorMod(epochMillis + offset + (length() % (7 * DAY) == 0 ? 3 * DAY : 0), length());
        if (length() <= 3_600_000) {
            return new Period(epochMillis - intoPeriod, epochMillis - intoPeriod + length());
        }
        LocalDateTime start = time.toLocalDateTime().minus(Duration.ofMillis(intoPeriod));
        return period(start, start.plus(limit.rate().window()), time.getZone());
    }

    /** The local time after which a slot's stamp makes it count at the local time {@code now}. */
    public long edge(long now, RedisClockOffset time) {
        return fixed() ? time.earliestLocal(periodAt(time.earliest(now)).start()) : now - length();
    }

    /** The most slots that can be granted in {@code millis}, if no window of this limit holds more than {@code each}. */
    public long most(long millis, long each) {
        long windows = (Math.min(millis, 1000 * DAY) + length() - 1) / length() + (fixed() ? 1 : 0);
        return each == 0 || windows <= UNLIMITED / each ? windows * each : UNLIMITED;
    }

    private static Period period(LocalDateTime start, LocalDateTime end, ZoneId zone) {
        return new Period(
                start.atZone(zone).toInstant().toEpochMilli(),
                end.atZone(zone).toInstant().toEpochMilli());
    }
}
