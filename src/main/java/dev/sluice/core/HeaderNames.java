package dev.sluice.core;

import java.util.List;

/** Headers with a meaning to more than one stage, in lower case. */
public final class HeaderNames {
    /** Those that concern one connection, and never pass. */
    public static final List<String> HOP_BY_HOP = List.of(
            "connection",
            "keep-alive",
            "proxy-authenticate",
            "proxy-authorization",
            "proxy-connection",
            "te",
            "trailer",
            "transfer-encoding",
            "upgrade");

    /** Those that say who is calling. They enter stored hashes, so a change needs a migration. */
    public static final List<String> CREDENTIALS = List.of(
            "authorization",
            "cookie",
            "x-api-key",
            "api-key",
            "apikey",
            "x-auth-token",
            "x-access-token",
            "private-token",
            "x-shopify-access-token",
            "x-goog-api-key",
            "ocp-apim-subscription-key");

    /** Those that say for whom a call is made, whatever the policy lists. */
    public static final List<String> ACCOUNTS = List.of(
            "openai-organization", "openai-project", "paypal-auth-assertion", "stripe-account", "stripe-context");

    private HeaderNames() {}
}
