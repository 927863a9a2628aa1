package dev.sluice.upstream;

import dev.sluice.call.Problem;
import dev.sluice.call.Refusal;
import io.netty.handler.ssl.NotSslRecordException;
import java.net.UnknownHostException;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLException;

/** The ways in which an attempt fails. A library's own message is never passed on: it may quote the call. */
final class Failures {
    private static final String STALE = "The partner closed a kept-alive connection after the call was written to it.";

    private Failures() {}

    /** A connection that had served before closed without a word. That says nothing of the partner's health. */
    static Refusal stale() {
        return new Refusal(Problem.UPSTREAM_BROKE, STALE);
    }

    static boolean isStale(Throwable failure) {
        return failure instanceof Refusal refusal && refusal.detail().equals(STALE);
    }

    static Refusal broke() {
        return new Refusal(Problem.UPSTREAM_BROKE, "The connection to the partner ended before its answer did.");
    }

    static Refusal garbled() {
        return new Refusal(
                Problem.UPSTREAM_BROKE, "The partner's answer was not valid HTTP, or its head was too large.");
    }

    /** Under TLS 1.3 a partner rejects a client's certificate only after the call has been written. */
    static Refusal undecodable(Throwable failure) {
        return failure.getCause() instanceof SSLException
                ? new Refusal(Problem.UPSTREAM_BROKE, why(failure))
                : garbled();
    }

    static Refusal discarded() {
        return new Refusal(Problem.UPSTREAM_BROKE, "The rest of the partner's answer was not read.");
    }

    static Refusal lapsed() {
        return new Refusal(Problem.OVERLOADED, "No connection was ready while the call's slot was valid.", 1000);
    }

    static Refusal timeout(long millis) {
        return new Refusal(Problem.UPSTREAM_TIMEOUT, "The partner was silent for the timeout of " + millis + " ms.");
    }

    static Refusal unreachable(Throwable cause) {
        return cause instanceof Refusal refusal ? refusal : new Refusal(Problem.UPSTREAM_UNREACHABLE, why(cause));
    }

    /** Whether the partner is to blame, as opposed to a limit, a caller or Sluice itself. */
    static boolean isPartners(Throwable failure) {
        return failure instanceof Refusal refusal
                && switch (refusal.problem()) {
                    case UPSTREAM_UNREACHABLE, UPSTREAM_BROKE, UPSTREAM_TIMEOUT -> true;
                    default -> false;
                };
    }

    static boolean isFailure(int status) {
        return status >= 502 && status <= 504;
    }

    private static String why(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof UnknownHostException) {
                return "The partner's host name could not be resolved.";
            }
            if (cause instanceof SSLException) {
                // A handshake knows nothing of the call, and its message names what the operator has to mend.
                return "TLS with the partner failed: " + handshakeCause(cause);
            }
            if (cause instanceof TimeoutException) {
                return "No connection to the partner was ready within connect-timeout.";
            }
        }
        return "The partner refused or closed the connection.";
    }

    private static String handshakeCause(Throwable failure) {
        return failure instanceof NotSslRecordException
                ? "it does not speak TLS on that port."
                : String.valueOf(failure.getMessage());
    }
}
