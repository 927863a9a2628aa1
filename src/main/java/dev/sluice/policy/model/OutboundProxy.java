package dev.sluice.policy.model;

import dev.sluice.policy.syntax.HostAndPort;
import org.jspecify.annotations.Nullable;

/**
 * An HTTP proxy between Sluice and a partner.
 *
 * @param authorization the value of {@code Proxy-Authorization}, or null if the proxy's URL has no user
 */
public record OutboundProxy(HostAndPort address, @Nullable Secret authorization) {}
