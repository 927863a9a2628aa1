package dev.sluice.policy.yaml;

import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The errors and warnings of one file, given back in the order of its lines. */
public final class PolicyFindings {
    private static final int MOST = 100;

    private record Finding(int line, String text) {}

    private final String file;
    private final Set<Finding> errors = new LinkedHashSet<>();
    private final Set<Finding> warnings = new LinkedHashSet<>();

    public PolicyFindings(String file) {
        this.file = file;
    }

    void error(int line, String text) {
        errors.add(new Finding(line, text));
        if (errors.size() == MOST) {
            throw fatal(Integer.MAX_VALUE, "stopped after " + MOST + " errors");
        }
    }

    void warn(int line, String text) {
        if (warnings.size() < MOST) {
            warnings.add(new Finding(line, "warning: " + text));
        }
    }

    /** For an error past which nothing can be read. */
    public PolicyException fatal(int line, String text) {
        errors.add(new Finding(line, text));
        return new PolicyException(lines(errors));
    }

    /** Gives the warnings, or throws the errors. */
    List<String> conclude() {
        if (!errors.isEmpty()) {
            throw new PolicyException(lines(errors));
        }
        return lines(warnings);
    }

    private List<String> lines(Set<Finding> findings) {
        return findings.stream()
                .sorted(Comparator.comparingInt(Finding::line))
                .map(each -> file + (each.line == Integer.MAX_VALUE ? "" : ":" + each.line) + ": " + each.text)
                .toList();
    }
}
