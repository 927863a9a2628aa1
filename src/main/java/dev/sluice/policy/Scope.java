package dev.sluice.policy;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What the selectors and templates of one upstream or route can refer to.
 *
 * @param variables the path variables; null if a {@code match} could not be read
 * @param injected the headers that the policy sets, in lower case
 */
record Scope(@Nullable Set<String> variables, Set<String> injected, boolean hasCallers) {
    private static final Pattern TEMPLATE = Pattern.compile("[^\\p{Cntrl}]{1,200}");
    private static final Pattern BRACES = Pattern.compile("\\{([^{}]+)}|[{}]");

    static Scope ofUpstream(List<@Nullable RouteMatch> matches, Set<String> injected, boolean hasCallers) {
        Set<String> variables = new LinkedHashSet<>();
        for (RouteMatch match : matches) {
            if (match == null) {
                return new Scope(null, injected, hasCallers);
            }
            variables.addAll(match.variables());
        }
        return new Scope(variables, injected, hasCallers);
    }

    Scope ofRoute(@Nullable RouteMatch match) {
        return new Scope(match == null ? null : new LinkedHashSet<>(match.variables()), injected, hasCallers);
    }

    @Nullable
    Selector selector(Value value) {
        return value.as(text -> {
            Selector selector = Selectors.parse(text);
            if (selector instanceof Selectors.PathVariable variable) {
                checkVariable(variable.name());
            } else if (selector instanceof Selectors.Header header && injected.contains(header.name())) {
                value.warn("reads the header that the caller sent, but the partner gets the one under 'headers'");
            } else if (selector instanceof Selectors.CallerName && !hasCallers) {
                value.warn("the policy names no 'callers', so all calls count as one caller's");
            }
            return selector;
        });
    }

    Template template(String text) {
        if (text.isBlank() || !TEMPLATE.matcher(text).matches()) {
            throw Units.expected("one line of up to 200 characters");
        }
        for (Matcher braces = BRACES.matcher(text); braces.find(); ) {
            if (braces.group(1) == null) {
                throw Units.expected("braces only around a path variable, as in order-{id}");
            }
            checkVariable(braces.group(1));
        }
        return new Template(text.strip());
    }

    private void checkVariable(String name) {
        if (variables != null && !variables.contains(name)) {
            throw new IllegalArgumentException("unknown path variable; "
                    + (variables.isEmpty()
                            ? "name one in 'match', as in /orders/{id}"
                            : NearMiss.advice(variables, name)));
        }
    }
}
