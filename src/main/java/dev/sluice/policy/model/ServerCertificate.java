package dev.sluice.policy.model;

import java.time.Instant;

/** What Sluice shows to callers that speak TLS: the top-level {@code tls}, as the contents of two PEM files. */
public record ServerCertificate(String cert, Secret key, Instant expires) {}
