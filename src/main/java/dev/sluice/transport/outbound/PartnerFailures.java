package dev.sluice.transport.outbound;

import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.pipeline.AttemptResult;
import dev.sluice.pipeline.FailureKind;

/** The ways in which an exchange fails. An HTTP library's own message is never passed on: it may quote the call. */
final class PartnerFailures {
    static final String CLOSED_EARLY = "The connection to the partner ended before its answer did.";
    static final String INVALID_ANSWER = "The partner's answer was not valid HTTP, or its head was too large.";

    private PartnerFailures() {}

    /** A connection that had answered before closed without an answer. That says nothing of the partner's health. */
    static AttemptResult.Unknown staleConnection() {
        return new AttemptResult.Unknown(
                FailureKind.STALE_CONNECTION,
                new Refusal(
                        Problem.UPSTREAM_BROKE,
                        "The partner closed a kept-alive connection after the call was written to it."));
    }

    static AttemptResult.Unknown broken(String detail) {
        return new AttemptResult.Unknown(FailureKind.BROKEN, new Refusal(Problem.UPSTREAM_BROKE, detail));
    }

    /** @param proof the HTTP/2 frame or error code by which the partner said so */
    static AttemptResult.NotSent unprocessed(String proof) {
        return new AttemptResult.NotSent(
                FailureKind.UNPROCESSED,
                new Refusal(
                        Problem.UPSTREAM_UNREACHABLE,
                        "The partner declined the call without processing it (HTTP/2 " + proof + ")."));
    }

    static AttemptResult.NotSent closedBeforeWrite(String detail) {
        return new AttemptResult.NotSent(FailureKind.UNREACHABLE, new Refusal(Problem.UPSTREAM_UNREACHABLE, detail));
    }

    static Refusal discarded() {
        return new Refusal(Problem.UPSTREAM_BROKE, "The rest of the partner's answer was not read.");
    }

    static Refusal timeout(long millis) {
        return new Refusal(Problem.UPSTREAM_TIMEOUT, "The partner was silent for the timeout of " + millis + " ms.");
    }
}
