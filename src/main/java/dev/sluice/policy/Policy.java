package dev.sluice.policy;

import java.util.List;
import java.util.Map;

/**
 * A policy file, read and checked, with every default filled in.
 *
 * @param callers empty when calls need no token
 * @param hash names the file's content
 */
public record Policy(
        Map<String, Caller> callers, Map<String, Upstream> upstreams, String hash, List<String> warnings) {}
