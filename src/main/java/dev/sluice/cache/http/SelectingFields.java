package dev.sluice.cache.http;

import dev.sluice.core.HeaderNames;
import io.vertx.core.MultiMap;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Spells a request's header in one way for all the spellings that mean the same (RFC 9111, section 4.1). */
public final class SelectingFields {
    /** Lists of weighted choices, in which neither order nor letter case means anything. */
    private static final Set<String> PREFERENCES =
            Set.of("accept", "accept-charset", "accept-encoding", "accept-language");

    /** Of these a comma is part of the value, so nothing around it may change. */
    private static final Set<String> NOT_LISTS = Set.of("user-agent", "referer", "origin", "date");

    private static final Pattern AROUND_PARAMETER = Pattern.compile("[ \\t]*;[ \\t]*");
    private static final Pattern NAME_OR_WEIGHT = Pattern.compile("^[^;]+|;[^;=]+=");

    private SelectingFields() {}

    /** {@code name} is in lower case, and the request has that header. */
    public static String normalized(MultiMap request, String name) {
        List<String> lines = request.getAll(name);
        if (PREFERENCES.contains(name)) {
            return CacheFields.members(request, name).stream()
                    .map(SelectingFields::preference)
                    .sorted()
                    .collect(Collectors.joining(", "));
        }
        // A field's lines may be joined with or without a space after each comma, so that space is not significant.
        boolean plain = (lines.size() == 1 && lines.get(0).indexOf(',') < 0)
                || NOT_LISTS.contains(name)
                || HeaderNames.CREDENTIALS.contains(name);
        return String.join(", ", plain ? lines : CacheFields.elements(request, name));
    }

    /** A parameter's value keeps its case, and a member with a quoted one is left alone. */
    private static String preference(String member) {
        if (member.indexOf(';') < 0) {
            return member.toLowerCase(Locale.ROOT);
        }
        if (member.indexOf('"') >= 0) {
            return member;
        }
        return NAME_OR_WEIGHT
                .matcher(AROUND_PARAMETER.matcher(member).replaceAll(";"))
                .replaceAll(found -> Matcher.quoteReplacement(found.group().toLowerCase(Locale.ROOT)));
    }
}
