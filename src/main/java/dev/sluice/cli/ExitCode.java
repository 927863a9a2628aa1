package dev.sluice.cli;

/** The process's exit codes. Scripts depend on them. */
final class ExitCode {
    static final int OK = 0;

    /** {@code explain} found that the call would be refused. */
    static final int CALL_REFUSED = 1;

    /** The arguments, a setting or the policy are wrong. */
    static final int BAD_INPUT = 2;

    private ExitCode() {}
}
