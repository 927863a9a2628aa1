package dev.sluice.core;

import org.jspecify.annotations.Nullable;

/** Things that an operator may need to know later. */
@FunctionalInterface
public interface Events {

    /**
     * Logs and keeps an event. Any thread may call it; it never blocks or fails.
     *
     * @param kind a word from a fixed set, such as {@code pause} or {@code reload}
     * @param text one sentence, with no path, query, body or secret
     */
    void record(String kind, @Nullable String upstream, String text);
}
