package dev.sluice.policy.select;

import dev.sluice.policy.syntax.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Text with placeholders in braces, such as {@code /orders/{key}} or {@code order-{json:/id}}. A doubled brace stands
 * for itself. Two templates of the same text are equal.
 */
public final class Template {
    private static final Pattern BRACES = Pattern.compile("\\{\\{|}}|\\{([^{}]+)}|[{}]");

    private final String text;
    /** The text before each placeholder, and then the text after the last. */
    private final List<String> literals;

    private final List<Placeholder> placeholders;

    private Template(String text, List<String> literals, List<Placeholder> placeholders) {
        this.text = text;
        this.literals = List.copyOf(literals);
        this.placeholders = List.copyOf(placeholders);
    }

    /** A template whose every placeholder is a word, such as {@code {key}}. */
    public static Template parse(String text) {
        return parse(text, Placeholder::named);
    }

    /**
     * Parses {@code text}, with {@code resolver} reading what stands between braces.
     *
     * @throws IllegalArgumentException from {@code resolver}, or for a brace that has no partner
     */
    public static Template parse(String text, Function<String, Placeholder> resolver) {
        List<String> literals = new ArrayList<>();
        List<Placeholder> placeholders = new ArrayList<>();
        StringBuilder literal = new StringBuilder();
        Matcher braces = BRACES.matcher(text);
        while (braces.find()) {
            braces.appendReplacement(literal, "");
            if (braces.group(1) != null) {
                literals.add(literal.toString());
                literal.setLength(0);
                placeholders.add(resolver.apply(braces.group(1)));
            } else if (braces.group().length() == 2) {
                literal.append(braces.group().charAt(0));
            } else {
                throw Units.expected("braces in pairs around a name, as in order-{id}");
            }
        }
        literals.add(braces.appendTail(literal).toString());
        return new Template(text, literals, placeholders);
    }

    /** Writes {@code text} so that a template takes all of it literally. */
    public static String quote(String text) {
        return text.replace("{", "{{").replace("}", "}}");
    }

    /** As the policy has it, which may include a secret. */
    public String text() {
        return text;
    }

    public List<Placeholder> placeholders() {
        return placeholders;
    }

    /** A value that is missing leaves nothing in its place; {@link #unusable} tells beforehand. */
    public String fill(TemplateValues values, Escaping escaping) {
        return fillWith(placeholder -> {
            PickedValue value = values.get(placeholder);
            return value == null ? "" : escaping.apply(value);
        });
    }

    /** Fills a tag or a lock's name, whose placeholders are all path variables. */
    public String fill(Map<String, String> variables) {
        return fillWith(placeholder -> placeholder.selector() instanceof Selectors.PathVariable variable
                ? variables.getOrDefault(variable.name(), "")
                : "");
    }

    /** The name of the first placeholder whose value is missing, empty, {@code .}, {@code ..} or not text. */
    public Optional<String> unusable(TemplateValues values) {
        return placeholders.stream()
                .filter(placeholder -> !values.hasText(placeholder))
                .map(Placeholder::name)
                .findFirst();
    }

    /** The placeholder that is all of this template, or null. */
    @Nullable
    Placeholder lone() {
        return placeholders.size() == 1 && literals.stream().allMatch(String::isEmpty) ? placeholders.get(0) : null;
    }

    private String fillWith(Function<Placeholder, String> values) {
        StringBuilder filled = new StringBuilder(literals.get(0));
        for (int i = 0; i < placeholders.size(); i++) {
            filled.append(values.apply(placeholders.get(i))).append(literals.get(i + 1));
        }
        return filled.toString();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Template template && text.equals(template.text);
    }

    @Override
    public int hashCode() {
        return text.hashCode();
    }

    /** Leaves out the literal text, which may be a secret. */
    @Override
    public String toString() {
        return "Template" + placeholders.stream().map(Placeholder::name).toList();
    }
}
