package dev.sluice.policy;

import dev.sluice.policy.model.Policy;
import dev.sluice.policy.parse.PolicyReader;
import dev.sluice.policy.yaml.FileSnapshot;
import java.nio.file.Path;
import java.util.Map;

/**
 * A policy file and the files that it names. It is read again once their content has changed and then stopped changing.
 */
final class PolicyFile {
    /** A file that is being written in place can be valid while half written, and so lack its limits. */
    static final int STILL_POLLS = 3;

    private final Path path;
    private final Map<String, String> environment;
    private FileSnapshot loaded = new FileSnapshot();
    private FileSnapshot seen = loaded;
    private int unchangedPolls;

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
        FileSnapshot now = seen.again();
        unchangedPolls = now.sameAs(seen) ? Math.min(unchangedPolls + 1, STILL_POLLS) : 0;
        seen = now;
        return unchangedPolls == STILL_POLLS && !now.sameAs(loaded);
    }
}
