package dev.sluice.idempotency.simulation;

/** What the replicas of a storm are. */
enum Deployment {
    REDIS,
    /** Each replica that starts may be of release 423a99f. */
    MIXED_RELEASES,
    POSTGRES,
    /** The first replicas keep their records in Redis, and all that start later have {@code SLUICE_RECORDS_URL}. */
    SWITCH_TO_POSTGRES
}
