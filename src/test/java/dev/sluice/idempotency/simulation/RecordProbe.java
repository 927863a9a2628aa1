package dev.sluice.idempotency.simulation;

import dev.sluice.testing.InMemoryKeyspace;

/** Reads one record straight from the store that has the last word, which changes nothing there. */
record RecordProbe(PaymentWorld world, String id) {
    /** Whether a worker will find it, to send it, ask about it or end it. */
    boolean isListedForWork() {
        if (world.recordsAreInPostgres()) {
            return isUnfinished();
        }
        InMemoryKeyspace keyspace = world.redis().keyspace();
        return keyspace.hasMember(FaultyRedis.RUNNING, id)
                || keyspace.hasMember(FaultyRedis.DUE, keyspace.field(FaultyRedis.PLACES, id) + " " + id);
    }

    boolean isUnfinished() {
        return world.recordsAreInPostgres()
                ? world.postgres()
                        .record(id)
                        .filter(record ->
                                record.phase().isRunning() || record.due().isListed())
                        .isPresent()
                : inRedis("state").equals("running") || !inRedis("due").isEmpty();
    }

    boolean isUnknownOrCancelled() {
        return state().startsWith("unknown") || state().contains("cancelled");
    }

    /** The record's state, then its phase; empty if there is no record. */
    String state() {
        return world.recordsAreInPostgres()
                ? world.postgres()
                        .record(id)
                        .map(record -> record.phase().state().word() + " "
                                + record.phase().word())
                        .orElse("")
                : (inRedis("state") + " " + inRedis("phase")).strip();
    }

    private String inRedis(String field) {
        return world.redis().keyspace().field(FaultyRedis.RECORD_PREFIX + id, field);
    }
}
