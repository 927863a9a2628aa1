package dev.sluice.policy.parse;

import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.yaml.PolicyException;

/** Small policies around the lines under test. */
public final class SamplePolicies {
    private SamplePolicies() {}

    /** A policy whose upstream {@code pg} has {@code lines}, the first of them on line 4. */
    public static String withUpstream(String lines) {
        return "upstreams:\n  pg:\n    url: https://pg.example\n" + lines.indent(4);
    }

    public static Upstream upstream(String lines) {
        return PolicyReader.parse(withUpstream(lines)).upstreams().get("pg");
    }

    static String errors(String yaml) {
        return assertThrows(PolicyException.class, () -> PolicyReader.parse(yaml))
                .getMessage();
    }
}
