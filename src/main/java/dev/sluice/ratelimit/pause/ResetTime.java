package dev.sluice.ratelimit.pause;

import dev.sluice.transport.netty.HttpDates;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads how long a partner asks to be left alone, in any of the ways in which partners write it. */
final class ResetTime {
    private static final Pattern NUMBER = Pattern.compile("\\d{1,16}(\\.\\d{1,9})?");
    private static final Pattern PART = Pattern.compile("(\\d{1,9}(?:\\.\\d{1,9})?)(ms|s|m|h|d)");
    private static final Map<String, Long> UNITS =
            Map.of("ms", 1L, "s", 1000L, "m", 60_000L, "h", 3_600_000L, "d", 86_400_000L);
    private static final int LONGEST_TEXT = 64;

    /** A number from here on is a date: as seconds it would be over thirty years. */
    private static final long EPOCH_SECONDS = 1_000_000_000L;

    private ResetTime() {}

    /**
     * The milliseconds to wait, or nothing if the value is nonsense or names a time that has passed.
     *
     * @param now the partner's date if it sent one, so that its clock need not agree with ours
     */
    static OptionalLong parse(String header, String value, long now) {
        String text = value.strip();
        if (text.length() > LONGEST_TEXT) {
            return OptionalLong.empty();
        }
        if (NUMBER.matcher(text).matches()) {
            long whole = millis(text, 1);
            if (whole >= EPOCH_SECONDS) {
                return until(whole >= EPOCH_SECONDS * 1000 ? whole : millis(text, 1000), now);
            }
            return OptionalLong.of(header.toLowerCase(Locale.ROOT).endsWith("-ms") ? whole : millis(text, 1000));
        }
        OptionalLong date = date(text);
        return date.isPresent() ? until(date.getAsLong(), now) : duration(text);
    }

    /** An HTTP date or an RFC 3339 time, in milliseconds since 1970. */
    static OptionalLong date(String text) {
        Instant http = HttpDates.parse(text);
        try {
            return OptionalLong.of(
                    (http != null ? http : OffsetDateTime.parse(text).toInstant()).toEpochMilli());
        } catch (DateTimeException | ArithmeticException notADate) {
            return OptionalLong.empty();
        }
    }

    private static OptionalLong duration(String text) {
        Matcher part = PART.matcher(text);
        long total = 0;
        int end = 0;
        while (part.region(end, text.length()).lookingAt()) {
            total += millis(part.group(1), Objects.requireNonNull(UNITS.get(part.group(2))));
            end = part.end();
        }
        return end > 0 && end == text.length() ? OptionalLong.of(total) : OptionalLong.empty();
    }

    private static OptionalLong until(long epochMillis, long now) {
        return epochMillis >= now ? OptionalLong.of(epochMillis - now) : OptionalLong.empty();
    }

    private static long millis(String number, long unit) {
        return new BigDecimal(number)
                .multiply(BigDecimal.valueOf(unit))
                .setScale(0, RoundingMode.CEILING)
                .longValue();
    }
}
