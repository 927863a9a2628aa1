package dev.sluice.cache.http;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.DateTimeParseException;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads the three date forms of RFC 9110, section 5.6.7, and nothing else. A lenient parser would take a malformed
 * {@code Expires}, which means "already expired", for a date in the future.
 */
final class StrictHttpDate {
    /** The day's name is not held against the date, since servers get it wrong and it adds nothing. */
    private static final Pattern DAY_NAME = Pattern.compile(
            "(?i)(?:mon|tue|wed|thu|fri|sat|sun)(?:day|sday|nesday|rsday|urday)?(?:, (?=\\d)| (?=[a-z]))(.+)");

    /** A two-digit year that would be over 50 years ahead is in the past. */
    private static final int YEARS_BACK = 49;

    private StrictHttpDate() {}

    static Optional<Instant> parse(String text) {
        Matcher named = DAY_NAME.matcher(text.strip());
        if (!named.matches()) {
            return Optional.empty();
        }
        String date = named.group(1);
        var form = new DateTimeFormatterBuilder().parseCaseInsensitive();
        if (date.indexOf('-') >= 0) {
            form.appendPattern("dd-MMM-")
                    .appendValueReduced(
                            ChronoField.YEAR,
                            2,
                            2,
                            LocalDate.now(ZoneOffset.UTC).getYear() - YEARS_BACK)
                    .appendPattern(" HH:mm:ss 'GMT'");
        } else {
            form.appendPattern(
                    Character.isDigit(date.charAt(0)) ? "dd MMM uuuu HH:mm:ss 'GMT'" : "MMM ppd HH:mm:ss uuuu");
        }
        try {
            DateTimeFormatter strict = form.toFormatter(Locale.US).withResolverStyle(ResolverStyle.STRICT);
            return Optional.of(LocalDateTime.parse(date, strict).toInstant(ZoneOffset.UTC));
        } catch (DateTimeParseException malformed) {
            return Optional.empty();
        }
    }
}
