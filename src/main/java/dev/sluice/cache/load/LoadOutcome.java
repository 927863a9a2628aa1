package dev.sluice.cache.load;

import dev.sluice.cache.http.CacheResult;
import dev.sluice.cache.store.LocalEntry;
import dev.sluice.core.Answer;
import java.util.List;

/** How a load ended. */
sealed interface LoadOutcome {

    /** The status that the origin sent, or 0 if it sent none. */
    default int forwarded() {
        return 0;
    }

    /** A usable copy was found, and the origin was not asked. */
    record FoundInCache(LocalEntry copy, CacheResult tier) implements LoadOutcome {}

    /**
     * The origin's whole answer.
     *
     * @param forwarded the status that the origin sent: 304 if it confirmed the old copy
     * @param joinable whether the calls that waited may have it too
     */
    record Loaded(LocalEntry copy, int forwarded, boolean stored, boolean joinable) implements LoadOutcome {}

    /** An answer that is not stored and may still be streaming. Only the call that began the load gets it. */
    record PassedThrough(Answer answer) implements LoadOutcome {
        @Override
        public int forwarded() {
            return answer.status();
        }
    }

    record Failed(Throwable cause) implements LoadOutcome {}

    /** Nothing was loaded. The waiting calls must look again, by the headers in {@code vary} if there are any. */
    record LookAgain(List<String> vary) implements LoadOutcome {}
}
