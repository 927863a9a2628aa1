package dev.sluice.transport.inbound;

import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.runtime.RoutingTable;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpRequest;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An accepted {@code CONNECT}. Sluice is itself the far end: it reads the requests inside as it does any others, and
 * never relays bytes to the host that was named.
 *
 * @param authority the host and port that were asked for
 * @param proxyAuthorization clients send it only with the {@code CONNECT}, so it counts for each request inside
 */
record Tunnel(String authority, List<String> proxyAuthorization) {
    Tunnel(HttpRequest connect) {
        this(connect.uri(), connect.headers().getAll(HttpHeaderNames.PROXY_AUTHORIZATION));
    }

    /** Why a {@code CONNECT} is refused, or null if it is accepted. */
    static @Nullable Refusal refusal(RoutingTable routing, HttpRequest connect, @Nullable Tunnel outer) {
        if (outer != null || routing.selector().byAuthority(connect.uri()) == null) {
            return new Refusal(
                    Problem.FORBIDDEN,
                    "Sluice never tunnels. It accepts CONNECT only to a name in an upstream's hosts.");
        }
        return routing.certificate() == null
                ? new Refusal(Problem.FORBIDDEN, "CONNECT needs a certificate, and the policy has no top-level tls.")
                : null;
    }

    /** Leaves out the credentials. */
    @Override
    public String toString() {
        return "Tunnel to " + authority;
    }
}
