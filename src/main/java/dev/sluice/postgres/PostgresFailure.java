package dev.sluice.postgres;

import io.vertx.pgclient.PgException;
import java.nio.file.FileSystemException;
import java.util.concurrent.TimeoutException;

/** A statement has failed. The message is a sentence for an operator, with no password and no stored value. */
public final class PostgresFailure extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final boolean mayHaveRun;

    public PostgresFailure(String message, boolean mayHaveRun) {
        super(message, null, false, false);
        this.mayHaveRun = mayHaveRun;
    }

    public static PostgresFailure of(Throwable cause, boolean mayHaveRun) {
        return new PostgresFailure(explain(cause), mayHaveRun);
    }

    public static String explain(Throwable cause) {
        String message = String.valueOf(cause.getMessage());
        if (cause instanceof PostgresFailure) {
            return message;
        }
        if (cause instanceof PgException said) {
            return "PostgreSQL said: " + said.getErrorMessage() + ".";
        }
        // The client tells of a failed handshake only in its message.
        if (message.contains("SSL")
                || cause instanceof IllegalArgumentException
                || cause.getCause() instanceof FileSystemException) {
            return "TLS with PostgreSQL failed. Check sslmode; a private certificate authority needs a readable sslrootcert.";
        }
        return cause instanceof TimeoutException
                ? "PostgreSQL did not answer in time."
                : "PostgreSQL cannot be reached.";
    }

    /** False if the statement did not run and never will. */
    public boolean mayHaveRun() {
        return mayHaveRun;
    }
}
