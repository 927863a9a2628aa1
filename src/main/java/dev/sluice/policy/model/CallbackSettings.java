package dev.sluice.policy.model;

import java.net.URI;

/**
 * Where the results of a route's deferred calls are posted.
 *
 * @param target the URL's path and query, which may hold a token
 * @param signingKey in Base64
 */
public record CallbackSettings(URI origin, Secret target, Secret signingKey) {}
