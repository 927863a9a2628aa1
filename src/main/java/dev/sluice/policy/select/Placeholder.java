package dev.sluice.policy.select;

import org.jspecify.annotations.Nullable;

/**
 * What stands between a template's braces.
 *
 * @param name the name under which {@link TemplateValues} holds its value: a word such as {@code key}, or the
 *     selector's text
 * @param selector null for a word, whose value the template's user supplies
 */
public record Placeholder(String name, @Nullable Selector selector) {

    public static Placeholder named(String word) {
        return new Placeholder(word, null);
    }

    public static Placeholder of(Selector selector) {
        return new Placeholder(selector.text(), selector);
    }
}
