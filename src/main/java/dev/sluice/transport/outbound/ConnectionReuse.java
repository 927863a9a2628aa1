package dev.sluice.transport.outbound;

/** Which pooled connections an attempt accepts, from the most to the fewest. */
enum ConnectionReuse {
    /** Any. For a call that can be repeated if the connection turns out to be closed. */
    ANY,

    /** Those that are not near the partner's idle timeout. */
    RECENT,

    /**
     * Like {@link #RECENT}, but no HTTP/1.1 connection that was used before: when one was dead, the others may be too.
     */
    UNSUSPECTED,

    /** None that has carried a call. A partner that takes only a few streams on each connection always takes the first. */
    NONE
}
