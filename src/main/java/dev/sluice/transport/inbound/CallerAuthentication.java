package dev.sluice.transport.inbound;

import dev.sluice.core.HeaderNames;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.policy.model.Caller;
import dev.sluice.policy.model.Upstream;
import dev.sluice.runtime.CallerTokens;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.util.AsciiString;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds who sent a request. Most SDKs cannot add {@code Sluice-Token}, so a token may also come in
 * {@code Proxy-Authorization}, or in place of the partner's secret in a header that Sluice replaces.
 */
final class CallerAuthentication {
    private static final AsciiString TOKEN = AsciiString.cached("sluice-token");

    private CallerAuthentication() {}

    /**
     * Removes the headers in which a token stands in for a secret, so that it is neither stored nor sent on. Throws a
     * {@link Refusal} that is the same whether or not the upstream exists.
     *
     * @return null for a call without a token, if {@code upstream} takes those
     */
    static @Nullable Caller authenticate(
            CallerTokens tokens, HttpHeaders headers, @Nullable Tunnel tunnel, @Nullable Upstream upstream) {
        List<String> explicit = headers.getAll(TOKEN);
        Caller caller = explicit.isEmpty() ? fromStandIn(tokens, headers, tunnel, upstream) : tokens.find(explicit);
        if (caller == null
                && !(explicit.isEmpty()
                        && upstream != null
                        && upstream.inbound().anonymous())) {
            throw new Refusal(Problem.UNKNOWN_CALLER, "The call has no token that the policy's callers list.");
        }
        return caller;
    }

    private static @Nullable Caller fromStandIn(
            CallerTokens tokens, HttpHeaders headers, @Nullable Tunnel tunnel, @Nullable Upstream upstream) {
        Caller caller = find(tokens, headers.getAll(HttpHeaderNames.PROXY_AUTHORIZATION));
        if (caller == null && tunnel != null) {
            caller = find(tokens, tunnel.proxyAuthorization());
        }
        if (upstream != null) {
            for (String name : upstream.endpoint().replacedHeaders()) {
                Caller named = takeToken(tokens, headers, name);
                caller = caller == null ? named : caller;
            }
        }
        // An SDK may put its key into a header that this upstream does not replace. There it names no caller.
        for (String name : HeaderNames.CREDENTIALS) {
            takeToken(tokens, headers, name);
        }
        return caller;
    }

    private static @Nullable Caller takeToken(CallerTokens tokens, HttpHeaders headers, String name) {
        Caller caller = headers.contains(name) ? find(tokens, headers.getAll(name)) : null;
        if (caller != null) {
            headers.remove(name);
        }
        return caller;
    }

    private static @Nullable Caller find(CallerTokens tokens, List<String> values) {
        for (String value : values) {
            for (String candidate : candidates(value)) {
                Caller caller = tokens.find(List.of(candidate));
                if (caller != null) {
                    return caller;
                }
            }
        }
        return null;
    }

    /** The whole value, what follows a scheme's name, and Basic's user and password. */
    private static List<String> candidates(String value) {
        int space = value.indexOf(' ');
        if (space < 0) {
            return List.of(value);
        }
        String credentials = value.substring(space + 1).strip();
        String login = value.regionMatches(true, 0, "Basic ", 0, 6) ? decodeBasic(credentials) : "";
        int colon = login.indexOf(':');
        return List.of(value, credentials, login, login.substring(0, Math.max(0, colon)), login.substring(colon + 1));
    }

    private static String decodeBasic(String credentials) {
        try {
            return new String(Base64.getDecoder().decode(credentials), StandardCharsets.ISO_8859_1);
        } catch (IllegalArgumentException notBase64) {
            return "";
        }
    }
}
