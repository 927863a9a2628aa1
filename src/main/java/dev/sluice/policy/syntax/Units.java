package dev.sluice.policy.syntax;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads numbers and their units as people type them. Each method throws an {@link IllegalArgumentException} that says
 * what was expected, and never repeats its input.
 */
public final class Units {
    public static final long MOST_CALLS = 1_000_000_000;

    private static final long DAY = 86_400_000;
    /** A number as people type it, as one group of a pattern. */
    public static final String NUMBER = "(\\d{1,3}(?:[,_]\\d{3}){1,5}|\\d{1,18}(?:\\.\\d{1,9})?)";

    private static final Pattern AMOUNT = Pattern.compile(NUMBER + " ?([a-z%]*)");
    private static final Pattern SPACES = Pattern.compile("\\h+");

    /** A unit of time, with the one spelling that Sluice writes. */
    public record UnitOfTime(String symbol, long millis) {}

    private Units() {}

    /** Such as {@code 250ms}, {@code 1.5s} or {@code 4 Minutes}; at most ten years. */
    public static Duration duration(String text) {
        String expected = "a duration such as 250ms, 5s, 4min, 1h or 1d";
        Matcher parts = match(AMOUNT, text, expected);
        BigDecimal number = number(parts.group(1));
        if (number.signum() == 0 && parts.group(2).isEmpty()) {
            return Duration.ZERO;
        }
        return length(number, timeUnit(parts.group(2), expected));
    }

    /** Such as {@code 512KiB}, in bytes. */
    public static long size(String text) {
        String expected = "a size such as 512KiB or 10MiB";
        Matcher parts = match(AMOUNT, text, expected);
        long unit =
                switch (parts.group(2)) {
                    case "", "b", "byte", "bytes" -> 1;
                    case "kib", "ki", "kibibyte", "kibibytes" -> 1L << 10;
                    case "mib", "mi", "mebibyte", "mebibytes" -> 1L << 20;
                    case "gib", "gi", "gibibyte", "gibibytes" -> 1L << 30;
                    case "kb", "kilobyte", "kilobytes" -> 1_000;
                    case "mb", "megabyte", "megabytes" -> 1_000_000;
                    case "gb", "gigabyte", "gigabytes" -> 1_000_000_000;
                    default -> throw expected(expected);
                };
        return whole(number(parts.group(1)), unit, 1L << 40, "a whole number of bytes, at most 1024GiB");
    }

    /** Such as {@code 20%}, as a part from 0 to 1. */
    public static double percent(String text) {
        String expected = "a percentage from 0% to 100%";
        Matcher parts = match(AMOUNT, text, expected);
        double part = number(parts.group(1)).movePointLeft(2).doubleValue();
        boolean marked = parts.group(2).equals("%") || parts.group(2).equals("percent");
        if (part > 1 || !(marked || (part == 0 && parts.group(2).isEmpty()))) {
            throw expected(expected);
        }
        return part;
    }

    /** A number of calls, such as {@code 100,000}. It may be 0. */
    public static long calls(String digits) {
        return whole(
                number(digits),
                1,
                MOST_CALLS,
                "a whole number of calls, at most " + MOST_CALLS + " (write half a call a second as 1/2s)");
    }

    public static Function<String, Duration> duration(String least, String most) {
        return text -> {
            Duration duration = duration(text);
            if (duration.compareTo(duration(least)) < 0 || duration.compareTo(duration(most)) > 0) {
                throw expected("a duration from " + least + " to " + most);
            }
            return duration;
        };
    }

    public static Function<String, Long> sizeUpTo(String most) {
        return text -> {
            long size = size(text);
            if (size > size(most)) {
                throw expected("a size of at most " + most);
            }
            return size;
        };
    }

    public static Function<String, Integer> integer(int least, int most) {
        return text -> {
            String expected = "a whole number from " + least + " to " + most;
            Matcher parts = match(AMOUNT, text, expected);
            long number = whole(number(parts.group(1)), 1, most, expected);
            if (number < least || !parts.group(2).isEmpty()) {
                throw expected(expected);
            }
            return (int) number;
        };
    }

    public static double positive(String text) {
        String expected = "a number above 0";
        Matcher parts = match(AMOUNT, text, expected);
        double number = number(parts.group(1)).doubleValue();
        if (number == 0 || !parts.group(2).isEmpty()) {
            throw expected(expected);
        }
        return number;
    }

    public static boolean flag(String text) {
        return switch (plain(text)) {
            case "true", "on", "yes" -> true;
            case "false", "off", "no" -> false;
            default -> throw expected("true or false");
        };
    }

    public static Function<String, String> oneOf(String... words) {
        return text -> {
            String word = plain(text);
            if (!List.of(words).contains(word)) {
                throw expected("one of " + String.join(", ", words));
            }
            return word;
        };
    }

    public static IllegalArgumentException expected(String what) {
        return new IllegalArgumentException("expected " + what);
    }

    public static UnitOfTime timeUnit(String word, String expected) {
        return switch (word) {
            case "ms", "msec", "millis", "millisecond", "milliseconds" -> new UnitOfTime("ms", 1);
            case "s", "sec", "secs", "second", "seconds" -> new UnitOfTime("s", 1000);
            case "m", "min", "mins", "minute", "minutes" -> new UnitOfTime("min", 60_000);
            case "h", "hr", "hrs", "hour", "hours" -> new UnitOfTime("h", 3_600_000);
            case "d", "day", "days" -> new UnitOfTime("d", DAY);
            default -> throw expected(expected);
        };
    }

    public static Duration length(BigDecimal number, UnitOfTime unit) {
        return Duration.ofMillis(whole(number, unit.millis, 3650 * DAY, "whole milliseconds, at most 3650d"));
    }

    private static long whole(BigDecimal number, long unit, long most, String expected) {
        BigDecimal product = number.multiply(BigDecimal.valueOf(unit));
        if (product.stripTrailingZeros().scale() > 0 || product.compareTo(BigDecimal.valueOf(most)) > 0) {
            throw expected(expected);
        }
        return product.longValue();
    }

    public static BigDecimal number(String digits) {
        return new BigDecimal(digits.replace(",", "").replace("_", ""));
    }

    /** Matches {@code text} in lower case and with single spaces, or throws that {@code expected} was expected. */
    public static Matcher match(Pattern pattern, String text, String expected) {
        Matcher parts = pattern.matcher(plain(text));
        if (!parts.matches()) {
            throw expected(expected);
        }
        return parts;
    }

    private static String plain(String text) {
        return SPACES.matcher(text).replaceAll(" ").strip().toLowerCase(Locale.ROOT);
    }
}
