package dev.sluice.headroom.probe;

import io.vertx.core.Future;
import org.jspecify.annotations.Nullable;

/** A way to learn what a database carries. Used on the coordinator, one reading at a time. */
public interface LoadProbe {
    /**
     * What the database carried lately, in queries a second.
     *
     * @param total all of it, Sluice's misses included
     * @param ownCalls this replica's misses a second over the same time
     */
    record Reading(double total, double ownCalls) {}

    /** Why there is no reading. The message is shown to operators, so it never holds a URL or a password. */
    final class Failure extends RuntimeException {
        private static final long serialVersionUID = 1;

        public Failure(String sentence) {
            super(sentence, null, false, false);
        }
    }

    /** From the start of one reading to the next. */
    long periodMillis();

    /** Ends within seconds: with a reading, with null if it needs more samples, or with a {@link Failure}. */
    Future<@Nullable Reading> read();

    /** Whether readings count transactions for want of better, and so may be several times too low. */
    default boolean countsOnlyTransactions() {
        return false;
    }

    void close();
}
