package dev.sluice.policy;

import static org.junit.jupiter.api.Assertions.assertThrows;

/** Small policies around the lines under test. */
final class Samples {
    private Samples() {}

    /** A policy whose upstream {@code pg} has {@code lines}, the first of them on line 4. */
    static String withUpstream(String lines) {
        return "upstreams:\n  pg:\n    url: https://pg.example\n" + lines.indent(4);
    }

    static Upstream upstream(String lines) {
        return PolicyReader.parse(withUpstream(lines)).upstreams().get("pg");
    }

    static String errors(String yaml) {
        return assertThrows(PolicyException.class, () -> PolicyReader.parse(yaml))
                .getMessage();
    }
}
