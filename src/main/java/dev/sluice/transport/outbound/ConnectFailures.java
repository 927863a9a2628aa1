package dev.sluice.transport.outbound;

import io.netty.handler.ssl.NotSslRecordException;
import java.net.UnknownHostException;
import java.security.cert.CertificateExpiredException;
import java.security.cert.CertificateNotYetValidException;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** Says why no connection could be made. No call is involved yet, so a TLS library's message is safe to pass on. */
final class ConnectFailures {
    private ConnectFailures() {}

    /** @param peer what Sluice was talking to: "partner", or "upstream's proxy" */
    static String describe(Throwable failure, String peer) {
        String tls = describeTls(failure);
        if (tls != null) {
            return tls;
        }
        if (find(failure, UnknownHostException.class) != null) {
            return "The " + peer + "'s host name could not be resolved.";
        }
        return failure instanceof TimeoutException
                ? "No connection to the " + peer + " was ready within connect-timeout."
                : "The " + peer + " refused or closed the connection.";
    }

    /** Null if {@code failure} has nothing to do with TLS. */
    static @Nullable String describeTls(Throwable failure) {
        Throwable tls = find(failure, SSLException.class);
        return tls == null ? null : "TLS with the partner failed: " + tlsCause(tls);
    }

    private static String tlsCause(Throwable failure) {
        Throwable expired = find(failure, CertificateExpiredException.class);
        if (expired != null) {
            return "its certificate has expired (" + expired.getMessage() + ").";
        }
        Throwable early = find(failure, CertificateNotYetValidException.class);
        if (early != null) {
            return "its certificate is not valid yet (" + early.getMessage() + ").";
        }
        return failure instanceof NotSslRecordException
                ? "it does not speak TLS on that port."
                : String.valueOf(failure.getMessage());
    }

    private static @Nullable Throwable find(Throwable failure, Class<? extends Throwable> type) {
        Throwable cause = failure;
        while (cause != null && !type.isInstance(cause)) {
            cause = cause.getCause();
        }
        return cause;
    }
}
