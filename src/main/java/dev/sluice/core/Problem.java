package dev.sluice.core;

import java.util.Locale;

/** Every reason for which Sluice answers in the partner's place. */
public enum Problem {
    BAD_REQUEST(400, false),
    KEY_REQUIRED(400, false),
    UNKNOWN_CALLER(401, false),
    FORBIDDEN(403, false),
    UNKNOWN_UPSTREAM(404, false),
    NO_ROUTE(404, false),
    UNKNOWN_CALL(404, true),
    WITHDRAWN(404, false),
    LOCKED(409, false),
    IN_PROGRESS(409, true),
    OUTCOME_UNKNOWN(409, true),
    ALREADY_EXECUTED(409, true),
    CANCELLED(409, true),
    NOT_EXECUTED(409, false),
    BODY_TOO_LARGE(413, false),
    KEY_REUSED(422, true),
    RATE_LIMITED(429, false),
    UPSTREAM_PAUSED(429, false),
    UPSTREAM_UNREACHABLE(502, false),
    UPSTREAM_BROKE(502, true),
    UPSTREAM_TIMEOUT(504, true),
    NOT_CACHED(504, false),
    EXPIRED(504, false),
    NO_HEADROOM(503, false),
    CIRCUIT_OPEN(503, false),
    STATE_UNAVAILABLE(503, false),
    OVERLOADED(503, false),
    SHUTTING_DOWN(503, false);

    private final int status;
    private final boolean maybeSent;
    private final String code = name().toLowerCase(Locale.ROOT).replace('_', '-');

    Problem(int status, boolean maybeSent) {
        this.status = status;
        this.maybeSent = maybeSent;
    }

    public int status() {
        return status;
    }

    /** The value of {@code Sluice-Error}. */
    public String code() {
        return code;
    }

    boolean maybeSent() {
        return maybeSent;
    }
}
