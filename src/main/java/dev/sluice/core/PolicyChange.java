package dev.sluice.core;

import java.util.ArrayList;
import java.util.List;

/**
 * The side effects of one reload, collected while it is prepared. Preparing may throw and changes nothing that a call
 * can see; the steps that are registered here only assign what is already built, so they cannot fail.
 */
public final class PolicyChange {
    private final List<Runnable> commitSteps = new ArrayList<>();
    private final List<Runnable> abortSteps = new ArrayList<>();

    public void onCommit(Runnable step) {
        commitSteps.add(step);
    }

    /** Registers the clean-up of something that was made only for the new policy. */
    public void onAbort(Runnable step) {
        abortSteps.add(step);
    }

    public void commit() {
        commitSteps.forEach(Runnable::run);
    }

    public void abort() {
        abortSteps.forEach(Runnable::run);
    }
}
