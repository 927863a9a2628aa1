package dev.sluice.policy.model;

import java.util.List;

/**
 * The request headers that say for whom a call is made, sorted and in lower case. A header that the policy replaces is
 * not among them, since the partner never sees the caller's value.
 *
 * @param declared the built-in ones, and those under {@code account-headers}
 * @param all those, and each header that a {@code per} names, which may be a credential
 */
public record AccountHeaders(List<String> declared, List<String> all) {}
