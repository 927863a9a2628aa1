package dev.sluice.policy.model;

import org.jspecify.annotations.Nullable;

/** The capacity of the database behind an origin, and its other load. */
public record HeadroomSettings(Rate capacity, Load load, double queriesPerCall) {

    /** Where the figure for the database's other load comes from. */
    public sealed interface Load {}

    /** A load that the operator states. */
    public record Fixed(double perSecond) implements Load {}

    /**
     * Queries a second, from PostgreSQL's statistics.
     *
     * @param queriesPerTransaction what a transaction counts for; null if the policy does not say
     */
    public record Postgres(Secret url, @Nullable Double queriesPerTransaction) implements Load {}

    /** Queries a second, from a Prometheus query. */
    public record Prometheus(Secret url, String query) implements Load {}
}
