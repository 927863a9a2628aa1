package dev.sluice.policy;

/** What the database behind an origin can take, and what else it carries. */
public record Headroom(Rate capacity, Load load, double queriesPerCall) {

    /** Where the database's other load is learnt. */
    public sealed interface Load {}

    /** A load that the operator states. */
    public record Fixed(double perSecond) implements Load {}

    /** Transactions a second, from PostgreSQL's statistics. */
    public record Postgres(Secret url) implements Load {}

    /** Queries a second, from a Prometheus query. */
    public record Prometheus(Secret url, String query) implements Load {}
}
