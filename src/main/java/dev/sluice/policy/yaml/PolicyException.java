package dev.sluice.policy.yaml;

import java.util.List;

/** A policy that cannot be used. Its message holds every error, one a line, and never a secret. */
public final class PolicyException extends RuntimeException {
    private static final long serialVersionUID = 1;

    PolicyException(List<String> errors) {
        super(String.join("\n", errors), null, false, false);
    }
}
