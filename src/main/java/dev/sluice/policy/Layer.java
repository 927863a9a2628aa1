package dev.sluice.policy;

import dev.sluice.call.Stage;

/** A feature's part in the chain of stages. */
public interface Layer {

    /**
     * Called on the coordinator for every policy that comes into force, before {@link #wrap}. State that outlives a
     * reload is found again by name here, and dropped if its upstream or route has gone.
     */
    default void load(Policy policy) {}

    /** Called on the coordinator. Returns {@code next} itself if the route does not use the feature. */
    Stage wrap(Upstream upstream, Route route, Stage next);
}
