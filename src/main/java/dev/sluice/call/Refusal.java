package dev.sluice.call;

/** How a stage fails. Its message goes to the caller, so it never holds a path, query, body or secret. */
public final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final Problem problem;
    private final String detail;
    private final long retryAfterMillis;
    private final boolean maybeSent;

    public Refusal(Problem problem, String detail) {
        this(problem, detail, 0);
    }

    public Refusal(Problem problem, String detail, long retryAfterMillis) {
        this(problem, detail, retryAfterMillis, problem.maybeSent());
    }

    private Refusal(Problem problem, String detail, long retryAfterMillis, boolean maybeSent) {
        super(detail, null, false, false);
        this.problem = problem;
        this.detail = detail;
        this.retryAfterMillis = retryAfterMillis;
        this.maybeSent = maybeSent;
    }

    /** Ends a call whose caller has left before anything was written. Nobody reads it. */
    public static Refusal callerLeft() {
        return new Refusal(Problem.BAD_REQUEST, "The caller closed its connection.");
    }

    /** This refusal with the outcome {@code unknown}, because an earlier attempt or call may have been sent. */
    public Refusal unknown() {
        return new Refusal(problem, detail, retryAfterMillis, true);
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
}
