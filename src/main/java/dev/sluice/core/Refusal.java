package dev.sluice.core;

import java.util.Arrays;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** How a stage fails. Its message goes to the caller, so it never holds a path, query, body or secret. */
public final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1;
    private static final Logger LOG = Logger.getLogger(Refusal.class);

    private final Problem problem;
    private final String detail;
    private final long retryAfterMillis;
    private final boolean maybeSent;
    private final boolean callerLeft;
    private final @Nullable String limit;

    public Refusal(Problem problem, String detail) {
        this(problem, detail, 0);
    }

    public Refusal(Problem problem, String detail, long retryAfterMillis) {
        this(problem, detail, retryAfterMillis, problem.maybeSent(), false, null);
    }

    private Refusal(
            Problem problem,
            String detail,
            long retryAfterMillis,
            boolean maybeSent,
            boolean callerLeft,
            @Nullable String limit) {
        super(detail, null, false, false);
        this.problem = problem;
        this.detail = detail;
        this.retryAfterMillis = retryAfterMillis;
        this.maybeSent = maybeSent;
        this.callerLeft = callerLeft;
        this.limit = limit;
    }

    /** Ends a call whose caller has left before anything was written. Nobody reads it. */
    public static Refusal callerLeft() {
        return new Refusal(Problem.BAD_REQUEST, "The caller closed its connection.", 0, false, true, null);
    }

    /** {@code failure} if it is a refusal. Any other is a fault of Sluice's own, which is logged. */
    public static Refusal of(Throwable failure, String callId) {
        if (failure instanceof Refusal refusal) {
            return refusal;
        }
        // The failure's message may quote the call; its type and its place are enough to find the fault.
        LOG.errorf(
                "Call %s failed with %s at %s",
                callId, failure.getClass().getName(), Arrays.toString(failure.getStackTrace()));
        return new Refusal(Problem.OVERLOADED, "Sluice could not carry the call through.", 1000);
    }

    /** This refusal with the outcome {@code unknown}, because an earlier attempt or call may have been sent. */
    public Refusal unknown() {
        return new Refusal(problem, detail, retryAfterMillis, true, callerLeft, limit);
    }

    public Refusal withLimit(@Nullable String label) {
        return new Refusal(problem, detail, retryAfterMillis, maybeSent, callerLeft, label);
    }

    /** The limit that refused the call, as the status names it; null if none did. */
    public @Nullable String limit() {
        return limit;
    }

    public Problem problem() {
        return problem;
    }

    public String detail() {
        return detail;
    }

    public long retryAfterMillis() {
        return retryAfterMillis;
    }

    public boolean maybeSent() {
        return maybeSent;
    }

    /** The value of {@code Sluice-Outcome}. */
    public String outcome() {
        return problem == Problem.CANCELLED ? "cancelled" : maybeSent ? "unknown" : "not-sent";
    }

    public boolean isCallerLeft() {
        return callerLeft;
    }
}
