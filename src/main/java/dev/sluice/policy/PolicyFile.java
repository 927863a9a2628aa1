package dev.sluice.policy;

import java.nio.file.Path;
import java.util.Map;

/** A policy file and the files that it names, read again when their content has changed and then kept still. */
final class PolicyFile {
    /** A file that is being written in place can be valid, and lack its limits. */
    static final int STILL_POLLS = 3;

    private final Path path;
    private final Map<String, String> environment;
    private Snapshot loaded = new Snapshot();
    private Snapshot seen = loaded;
    private int still;

    PolicyFile(Path path, Map<String, String> environment) {
        this.path = path;
        this.environment = environment;
    }

    /** Builds the policy from what the last poll saw, or throws a {@link PolicyException}. */
    Policy load() {
        loaded = seen;
        try {
            return PolicyReader.read(path, environment, loaded, true);
        } finally {
            loaded.trim();
        }
    }

    /** Reads the files, and tells whether there is something new to {@link #load}. */
    boolean poll() {
        Snapshot now = seen.again();
        still = now.sameAs(seen) ? Math.min(still + 1, STILL_POLLS) : 0;
        seen = now;
        return still == STILL_POLLS && !now.sameAs(loaded);
    }
}
