package dev.sluice.policy;

import dev.sluice.call.HeaderNames;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a policy may say about headers. */
final class HeaderRules {
    private static final Pattern NAME = Pattern.compile("[!#$%&'*+.^_`|~0-9A-Za-z-]{1,256}");
    private static final Pattern VALUE = Pattern.compile("[\\t\\x20-\\x7e]{0,16384}");
    private static final Set<String> OF_THE_CONNECTION = Stream.concat(
                    HeaderNames.HOP_BY_HOP.stream(), Stream.of("content-length", "expect", "host"))
            .collect(Collectors.toUnmodifiableSet());

    private HeaderRules() {}

    /** The name of a header that passes through Sluice. */
    static String name(String text) {
        String name = text.strip();
        if (!NAME.matcher(name).matches()) {
            throw Units.expected("a header name, of letters, digits and '-'");
        }
        String lower = name.toLowerCase(Locale.ROOT);
        if (OF_THE_CONNECTION.contains(lower) || lower.startsWith("sluice-")) {
            throw new IllegalArgumentException(
                    "this header belongs to the connection or to Sluice, and is not passed on");
        }
        return name;
    }

    static String lowerName(String text) {
        return name(text).toLowerCase(Locale.ROOT);
    }

    static String value(String text) {
        String value = text.strip();
        if (!VALUE.matcher(value).matches()) {
            throw Units.expected("one line of printable ASCII, at most 16KiB");
        }
        return value;
    }
}
