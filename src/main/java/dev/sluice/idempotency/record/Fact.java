package dev.sluice.idempotency.record;

import java.util.Locale;

/** The members of a record's {@link RecordFacts}. Their stored names must never change. Times are the store's. */
public enum Fact {
    /** The {@code RequestDigest} of the first call. */
    REQUEST,
    /** A digest of each account header by its name, empty for one that the call lacked. */
    ACCOUNTS,
    /** A digest of the key as the partner got it. */
    PARTNER_KEY,
    /** The name of the header in which the partner got the key, in lower case. */
    PARTNER_HEADER,
    /** A digest of the host to which the call was first written, and of the headers that were injected. */
    INJECTED,
    /** The epoch in which the store learnt that the call was not yet written. */
    QUEUED_IN,
    /** No write of the call was later than this. */
    WRITTEN_AT,
    /** The key's {@code per} value, unless that is a credential. */
    PER,
    CAUSE,
    UNKNOWN_SINCE,
    /** The values for the route's {@code ask} or {@code cancel}. Without them, an unknown key waits for an operator. */
    VALUES,
    /** The account headers that an ask must carry. */
    ACCOUNT_HEADERS,
    /** Set if the partner got a credential of the caller's, which an ask cannot show. */
    CALLER_CREDENTIAL,
    ASKS,
    ASKED_AT,
    /** The last ask's status, or 0 if it had no answer. */
    ASKED_STATUS,
    /** The token of the worker that has taken the record until its due time. */
    WORKER,
    /** Set if the answer is that of an ask. */
    RECONCILED,
    /** The {@link Deferral} of a call that was answered with 202. */
    DEFERRAL,
    /** The {@link KeyPhase#outcome} for which no more callbacks are due. */
    REPORTED,
    /** How many callbacks have failed. */
    CALLBACKS,
    FIRST_CALLBACK_AT,
    /** The problem and detail with which Sluice itself ended a deferred call. */
    REFUSAL,
    /** Set once the caller knows that its deferred call ended unsent. */
    RESULT_GIVEN;

    private final String storedName = name().toLowerCase(Locale.ROOT).replace('_', '-');

    String storedName() {
        return storedName;
    }

    /** Whether a repeat needs it once the outcome is known. The others may hold parts of the request, and are dropped. */
    boolean outlivesSettling() {
        return this == REQUEST
                || this == ACCOUNTS
                || this == RECONCILED
                || this == DEFERRAL
                || this == REFUSAL
                || this == RESULT_GIVEN;
    }
}
