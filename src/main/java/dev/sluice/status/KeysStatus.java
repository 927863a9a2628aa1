package dev.sluice.status;

import io.vertx.core.json.JsonObject;

/**
 * One upstream's idempotency keys and locks. Its members stand directly in the upstream's object.
 *
 * @param unknownOutcomes those that wait for an operator
 * @param reconciling those that the partner is being asked about
 * @param lostRecords keys of which only the id outlived a loss of data
 */
public record KeysStatus(long unknownOutcomes, long reconciling, long lostRecords, long waitingForKeyOrLock)
        implements StatusPart {
    static KeysStatus fromJson(LenientJson json) {
        return new KeysStatus(
                json.whole("unknown-outcomes"),
                json.whole("reconciling"),
                json.whole("lost-records"),
                json.whole("waiting-for-key-or-lock"));
    }

    @Override
    public JsonObject toJson() {
        return new JsonObject()
                .put("unknown-outcomes", unknownOutcomes)
                .put("reconciling", reconciling)
                .put("lost-records", lostRecords)
                .put("waiting-for-key-or-lock", waitingForKeyOrLock);
    }
}
