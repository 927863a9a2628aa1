package dev.sluice.policy.model;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How callers address an upstream, and how it answers them.
 *
 * @param hosts the host names that select it, as {@link HostAndPort#canonicalHost} gives them
 * @param anonymous whether calls without a token pass although the policy has callers
 * @param refusal null for the usual problem document
 */
public record InboundSettings(
        Set<String> hosts,
        boolean anonymous,
        boolean rewriteLinks,
        @Nullable RefusalShape refusal) {}
