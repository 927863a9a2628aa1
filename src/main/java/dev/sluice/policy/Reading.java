package dev.sluice.policy;

import java.util.ArrayList;
import java.util.List;

/** One pass over a policy file: what its values share. */
final class Reading {
    private static final long BUDGET = 32L * Snapshot.MOST_BYTES;
    private static final int COST_OF_A_NODE = 64;

    final Findings findings;
    final Surroundings surroundings;
    private final boolean needsSecrets;
    private final List<Section> sections = new ArrayList<>();
    private long spent;

    Reading(Findings findings, Surroundings surroundings, boolean needsSecrets) {
        this.findings = findings;
        this.surroundings = surroundings;
        this.needsSecrets = needsSecrets;
    }

    /** Counts a visit to a node, so that aliases cannot make a small file take long. */
    void spend(int line, int characters) {
        spent += COST_OF_A_NODE + characters;
        if (spent > BUDGET) {
            throw findings.fatal(line, "the policy is too large once its aliases and ${...} are expanded");
        }
    }

    void absent(Value value, String cause) {
        if (needsSecrets) {
            value.error(cause);
        } else {
            value.warn("not checked, since " + cause + " here");
        }
    }

    void opened(Section section) {
        sections.add(section);
    }

    /** Gives the warnings, or throws the errors. A key that nobody has asked for by now is unknown. */
    List<String> conclude() {
        sections.forEach(Section::reportUnknownKeys);
        return findings.conclude();
    }
}
