package dev.sluice.cache;

import dev.sluice.call.Answer;
import java.util.List;

/** How a flight ended. */
sealed interface Outcome {

    /** The status that the origin sent, or 0 if it sent none. */
    default int forwarded() {
        return 0;
    }

    /** A copy turned up, and the origin was not asked. */
    record Kept(Copy copy, Result tier) implements Outcome {}

    /**
     * The origin's whole answer.
     *
     * @param forwarded the status that the origin sent: 304 if it confirmed the old copy
     * @param joinable whether the calls that waited may have it too
     */
    record Loaded(Copy copy, int forwarded, boolean stored, boolean joinable) implements Outcome {}

    /** An answer, perhaps still streaming, for the call that led the flight alone. */
    record Passed(Answer answer) implements Outcome {
        @Override
        public int forwarded() {
            return answer.status();
        }
    }

    record Failed(Throwable cause) implements Outcome {}

    /** Nothing was loaded, and whoever waited must look again, under {@code vary} if that has been learnt. */
    record Again(List<String> vary) implements Outcome {}
}
