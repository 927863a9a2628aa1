package dev.sluice.limit;

import dev.sluice.policy.Limit;
import dev.sluice.seat.StoreTime;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Objects;

/** One limit's count and length, and where its edges lie. */
record Window(Limit limit) {
    private static final long DAY = Duration.ofDays(1).toMillis();

    /** A calendar period, in milliseconds since 1970. */
    record Period(long start, long end) {}

    long count() {
        return limit.rate().count();
    }

    long length() {
        return limit.rate().window().toMillis();
    }

    boolean fixed() {
        return limit.zone() != null;
    }

    boolean shadow() {
        return limit.shadow();
    }

    /** How long a slot can count: a calendar day may have 25 hours. */
    long keep() {
        return fixed() && length() > 3_600_000 ? length() + 7_200_000 : length();
    }

    /** The fixed window that holds {@code epochMillis}. */
    Period periodAt(long epochMillis) {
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
    long edge(long now, StoreTime time) {
        return fixed() ? time.earliestLocal(periodAt(time.earliest(now)).start()) : now - length();
    }

    /** The most slots that this limit lets anyone grant in {@code millis}, if {@code each} window holds so many. */
    long most(long millis, long each) {
        long windows = (Math.min(millis, 1000 * DAY) + length() - 1) / length() + (fixed() ? 1 : 0);
        return each == 0 || windows <= Ledger.UNLIMITED / each ? windows * each : Ledger.UNLIMITED;
    }

    private static Period period(LocalDateTime start, LocalDateTime end, ZoneId zone) {
        return new Period(
                start.atZone(zone).toInstant().toEpochMilli(),
                end.atZone(zone).toInstant().toEpochMilli());
    }
}
