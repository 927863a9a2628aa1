package dev.sluice.idempotency.simulation;

/** A rule that a test takes out, to show that the simulation notices. */
enum Safeguard {
    NONE,
    MARK_BEFORE_WRITE,
    INDEX_OF_USED_KEYS,
    WAIT_FOR_WRITE_BACK,
    QUEUED_ONLY_WITHIN_EPOCH,
    FREEING_OF_QUEUED_CLAIMS,
    NOT_EXECUTED_AFTER,
    SUCCESS_RECORDED_BEFORE_CANCEL,
    DRAIN_WAITS_FOR_REDIS
}
