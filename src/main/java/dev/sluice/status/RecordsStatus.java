package dev.sluice.status;

import io.vertx.core.json.JsonObject;

/**
 * The idempotency records in this replica's memory.
 *
 * @param forgotten records that were dropped for lack of memory
 * @param unsaved results that the store has not confirmed yet
 * @param keyIds how many of the fleet's keys this replica knows by their ids
 */
public record RecordsStatus(
        long inMemory,
        long memoryBytes,
        long maxMemoryBytes,
        long forgotten,
        long unsaved,
        long keyIds,
        long keyIdsForgotten)
        implements StatusPart {

    static RecordsStatus fromJson(LenientJson json) {
        return new RecordsStatus(
                json.whole("in-memory"),
                json.whole("memory-bytes"),
                json.whole("max-memory-bytes"),
                json.whole("forgotten"),
                json.whole("unsaved"),
                json.whole("key-ids"),
                json.whole("key-ids-forgotten"));
    }

    @Override
    public JsonObject toJson() {
        return new JsonObject()
                .put("in-memory", inMemory)
                .put("memory-bytes", memoryBytes)
                .put("max-memory-bytes", maxMemoryBytes)
                .put("forgotten", forgotten)
                .put("unsaved", unsaved)
                .put("key-ids", keyIds)
                .put("key-ids-forgotten", keyIdsForgotten);
    }
}
