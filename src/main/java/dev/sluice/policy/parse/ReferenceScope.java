package dev.sluice.policy.parse;

import dev.sluice.policy.model.RouteMatch;
import dev.sluice.policy.select.Placeholder;
import dev.sluice.policy.select.Selector;
import dev.sluice.policy.select.Selectors;
import dev.sluice.policy.select.Template;
import dev.sluice.policy.syntax.SpellingSuggestions;
import dev.sluice.policy.syntax.Units;
import dev.sluice.policy.yaml.YamlValue;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What the selectors and templates of one upstream or route can refer to.
 *
 * @param variables the path variables; null if a {@code match} could not be read
 * @param injected the headers that the policy sets, in lower case
 * @param upstreams the names of all upstreams
 */
record ReferenceScope(
        @Nullable Set<String> variables, Set<String> injected, boolean hasCallers, Set<String> upstreams) {
    private static final Pattern TEMPLATE = Pattern.compile("[^\\p{Cntrl}]{1,200}");

    static ReferenceScope ofUpstream(
            List<@Nullable RouteMatch> matches, Set<String> injected, boolean hasCallers, Set<String> upstreams) {
        Set<String> variables = new LinkedHashSet<>();
        for (RouteMatch match : matches) {
            if (match == null) {
                return new ReferenceScope(null, injected, hasCallers, upstreams);
            }
            variables.addAll(match.variables());
        }
        return new ReferenceScope(variables, injected, hasCallers, upstreams);
    }

    ReferenceScope ofRoute(@Nullable RouteMatch match) {
        return new ReferenceScope(
                match == null ? null : new LinkedHashSet<>(match.variables()), injected, hasCallers, upstreams);
    }

    @Nullable
    Selector selector(YamlValue value) {
        return value.as(text -> {
            Selector selector = checked(Selectors.parse(text));
            if (selector instanceof Selectors.Header header && injected.contains(header.name())) {
                value.warn("reads the header that the caller sent, but the partner gets the one under 'headers'");
            } else if (selector instanceof Selectors.CallerName && !hasCallers) {
                value.warn("the policy names no 'callers', so all calls count as one caller's");
            }
            return selector;
        });
    }

    /** Throws for a path variable that no {@code match} has. */
    Selector checked(Selector selector) {
        if (selector instanceof Selectors.PathVariable variable
                && variables != null
                && !variables.contains(variable.name())) {
            throw new IllegalArgumentException("unknown path variable; "
                    + (variables.isEmpty()
                            ? "name one in 'match', as in /orders/{id}"
                            : SpellingSuggestions.advice(variables, variable.name())));
        }
        return selector;
    }

    String upstream(String name) {
        return knownUpstream(upstreams, name);
    }

    static String knownUpstream(Set<String> upstreams, String name) {
        if (!upstreams.contains(name)) {
            throw new IllegalArgumentException("unknown upstream; " + SpellingSuggestions.advice(upstreams, name));
        }
        return name;
    }

    boolean mayHaveVariable(String name) {
        return variables == null || variables.contains(name);
    }

    /** A tag or a lock's name, whose placeholders are path variables. */
    Template template(String text) {
        if (text.isBlank() || !TEMPLATE.matcher(text).matches()) {
            throw Units.expected("one line of up to 200 characters");
        }
        // Taken for literal braces, {{id}} would quietly give every order one name.
        if (text.contains("{{") || text.contains("}}")) {
            throw Units.expected("single braces around a path variable, as in order-{id}");
        }
        return Template.parse(
                text.strip(),
                name -> Placeholder.of(checked(new Selectors.PathVariable(name.replaceFirst("^path:", "")))));
    }
}
