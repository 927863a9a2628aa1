package dev.sluice.pipeline;

import dev.sluice.core.Answer;
import io.smallrye.mutiny.Uni;

/**
 * One step of the way from a caller to a partner. A stage wraps the next one.
 *
 * <p>A stage is subscribed to once, on the call's context, and answers there. It fails with a {@link Refusal}. Nobody
 * cancels it: a stage that waits watches the call's {@link CallerPresence}, so an answer always reaches a stage that pipes,
 * reads or discards its body.
 */
@FunctionalInterface
public interface Stage {
    Uni<Answer> call(Call call);
}
