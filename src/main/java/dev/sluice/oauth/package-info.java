/**
 * Gets an upstream's OAuth token, shares it between replicas through Redis, and renews it. A token is managed on the
 * coordinator, and read by calls on their own event loops. Read {@link dev.sluice.oauth.TokenSource} first.
 */
package dev.sluice.oauth;
