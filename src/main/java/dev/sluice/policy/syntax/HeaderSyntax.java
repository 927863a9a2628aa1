package dev.sluice.policy.syntax;

import dev.sluice.core.HeaderNames;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The syntax of headers, and which of them a policy may name. */
public final class HeaderSyntax {
    private static final Pattern NAME = Pattern.compile("[!#$%&'*+.^_`|~0-9A-Za-z-]{1,256}");
    private static final Pattern VALUE = Pattern.compile("[\\t\\x20-\\x7e]{0,16384}");
    private static final Set<String> OF_THE_CONNECTION = Stream.concat(
                    HeaderNames.HOP_BY_HOP.stream(), Stream.of("content-length", "expect", "host"))
            .collect(Collectors.toUnmodifiableSet());

    private HeaderSyntax() {}

    /** The name of a header that passes through Sluice. */
    public static String name(String text) {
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

    public static String lowerName(String text) {
        return name(text).toLowerCase(Locale.ROOT);
    }

    public static String value(String text) {
        String value = text.strip();
        if (!VALUE.matcher(value).matches()) {
            throw Units.expected("one line of printable ASCII, at most 16KiB");
        }
        return value;
    }

    /** The members of one line of a list, empty ones included. A comma within quotes does not end one. */
    public static List<String> splitList(String line) {
        List<String> members = new ArrayList<>();
        boolean quoted = false;
        int start = 0;
        for (int at = 0; at < line.length(); at++) {
            char next = line.charAt(at);
            if (quoted && next == '\\') {
                at++;
            } else if (next == '"') {
                quoted = !quoted;
            } else if (next == ',' && !quoted) {
                members.add(line.substring(start, at).strip());
                start = at + 1;
            }
        }
        members.add(line.substring(start).strip());
        return members;
    }
}
