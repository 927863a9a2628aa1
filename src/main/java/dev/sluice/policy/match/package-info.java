/**
 * Matches: the policy's way to pick out a partner's answer by its status, headers and body.
 *
 * <p>Matches are immutable, and any thread may use them. A body is read on its call's context. Start with {@link
 * dev.sluice.policy.match.AnswerMatch}.
 */
package dev.sluice.policy.match;
