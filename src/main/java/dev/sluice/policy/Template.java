package dev.sluice.policy;

import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Text with {@code {path variables}}, such as a tag or a lock's name. */
public record Template(String text) {
    private static final Pattern VARIABLE = Pattern.compile("\\{([^{}]+)}");

    public String fill(Map<String, String> variables) {
        return VARIABLE.matcher(text)
                .replaceAll(match -> Matcher.quoteReplacement(variables.getOrDefault(match.group(1), "")));
    }
}
