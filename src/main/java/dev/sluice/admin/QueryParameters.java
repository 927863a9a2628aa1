package dev.sluice.admin;

import java.time.LocalDate;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The query parameters of an admin call. An empty one counts as absent; a bad one is an {@link AdminProblem}. */
public final class QueryParameters {
    private static final int MAX_OFFSET = 999_999_999;

    private QueryParameters() {}

    public static @Nullable String text(@Nullable String text) {
        return text == null || text.isEmpty() ? null : text;
    }

    /** From 1 to {@code max}. */
    public static int number(String name, @Nullable String text, int fallback, int max) {
        return text == null || text.isEmpty() ? fallback : between(name, text, 1, max);
    }

    /** How many entries of a list to skip. */
    public static int offset(@Nullable String text) {
        return text == null || text.isEmpty() ? 0 : between("offset", text, 0, MAX_OFFSET);
    }

    public static LocalDate day(String name, @Nullable String text, LocalDate fallback) {
        try {
            return text == null || text.isEmpty() ? fallback : LocalDate.parse(text);
        } catch (DateTimeParseException e) {
            throw AdminProblem.badRequest(name + " must be a day, such as 2030-01-31.");
        }
    }

    /** One of {@code words}, the first of which is the default. */
    public static String word(String name, @Nullable String text, List<String> words) {
        String word = text == null || text.isEmpty() ? words.get(0) : text.toLowerCase(Locale.ROOT);
        if (!words.contains(word)) {
            throw AdminProblem.badRequest(name + " must be one of " + String.join(", ", words) + ".");
        }
        return word;
    }

    /** The values of a parameter that may be repeated, or hold several with commas between. */
    public static Set<String> names(List<String> values) {
        return values.stream()
                .flatMap(value -> Stream.of(value.split(",")))
                .map(String::strip)
                .filter(name -> !name.isEmpty())
                .collect(Collectors.toSet());
    }

    /** Milliseconds since 1970, from those, an RFC 3339 time, or a day in UTC at {@code timeOfDay}. */
    public static long time(String name, @Nullable String text, LocalTime timeOfDay, long fallback) {
        if (text == null || text.isEmpty()) {
            return fallback;
        }
        if (text.matches("\\d{12,15}")) {
            return Long.parseLong(text);
        }
        try {
            // The + of an offset that was not escaped arrives as a space.
            OffsetDateTime time = text.contains(":")
                    ? OffsetDateTime.parse(text.replace(' ', '+'))
                    : LocalDate.parse(text).atTime(timeOfDay).atOffset(ZoneOffset.UTC);
            return time.toInstant().toEpochMilli();
        } catch (DateTimeParseException | ArithmeticException e) {
            throw AdminProblem.badRequest(
                    name + " must be a time with its zone, such as 2030-01-31T09:30:00Z, or a day.");
        }
    }

    private static int between(String name, String text, int min, int max) {
        int number = text.matches("\\d{1,9}") ? Integer.parseInt(text) : -1;
        if (number < min || number > max) {
            throw AdminProblem.badRequest(name + " must be a whole number from " + min + " to " + max + ".");
        }
        return number;
    }
}
