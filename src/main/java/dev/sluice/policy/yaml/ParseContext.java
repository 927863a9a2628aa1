package dev.sluice.policy.yaml;

import java.util.ArrayList;
import java.util.List;

/** The state that all values share during one pass over a policy file. */
public final class ParseContext {
    private static final long BUDGET = 32L * FileSnapshot.MOST_BYTES;
    private static final int COST_OF_A_NODE = 64;

    public final PolicyFindings findings;
    final SecretResolver secrets;
    private final boolean needsSecrets;
    private final List<YamlSection> sections = new ArrayList<>();
    private long spent;

    public ParseContext(PolicyFindings findings, SecretResolver secrets, boolean needsSecrets) {
        this.findings = findings;
        this.secrets = secrets;
        this.needsSecrets = needsSecrets;
    }

    /** Counts a visit to a node, so that aliases cannot make a small file take long. */
    void spend(int line, int characters) {
        spent += COST_OF_A_NODE + characters;
        if (spent > BUDGET) {
            throw findings.fatal(line, "the policy is too large once its aliases and ${...} are expanded");
        }
    }

    void absent(YamlValue value, String cause) {
        if (needsSecrets) {
            value.error(cause);
        } else {
            value.warn("not checked, since " + cause + " here");
        }
    }

    void opened(YamlSection section) {
        sections.add(section);
    }

    /** Gives the warnings, or throws the errors. A key that nobody has asked for by now is unknown. */
    public List<String> conclude() {
        sections.forEach(YamlSection::reportUnknownKeys);
        return findings.conclude();
    }
}
