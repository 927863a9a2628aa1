package dev.sluice.policy.model;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A policy file, read and checked, with every default filled in.
 *
 * @param callers empty when calls need no token
 * @param tls null when callers cannot speak TLS
 * @param hash names the file's content
 */
public record Policy(
        Map<String, Caller> callers,
        List<Operator> operators,
        Map<String, Upstream> upstreams,
        @Nullable ServerCertificate tls,
        String hash,
        List<String> warnings) {}
