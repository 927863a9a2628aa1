package dev.sluice.pipeline;

import org.jspecify.annotations.Nullable;

/** Whether the caller is still there. Used on the call's context only. */
public final class CallerPresence {
    private boolean gone;
    private @Nullable Runnable listener;

    public boolean gone() {
        return gone;
    }

    /** Replaces the listener: a call waits in one stage at a time. Runs it at once if the caller has left. */
    public void onGone(@Nullable Runnable next) {
        listener = next;
        if (gone) {
            leave();
        }
    }

    public void leave() {
        gone = true;
        Runnable told = listener;
        listener = null;
        if (told != null) {
            told.run();
        }
    }
}
