package dev.sluice.admin.auth;

import dev.sluice.transport.netty.IpLiterals;
import io.vertx.core.http.HttpServerRequest;
import java.net.InetAddress;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Pattern;

/** What a request's headers say about the page that made it. Pages cannot set any of these headers. */
final class RequestOrigin {
    private static final Pattern PORT = Pattern.compile(":\\d*$");

    private RequestOrigin() {}

    /** Whether a page of another origin made the request. Another port of the same host is another origin. */
    static boolean foreign(HttpServerRequest request) {
        String authority = authority(request);
        String site = request.getHeader("Sec-Fetch-Site");
        if (site != null) {
            return !site.equals("same-origin") && !site.equals("none");
        }
        // Browsers send Sec-Fetch-Site to HTTPS and loopback addresses only, but Origin with every write.
        String origin = request.getHeader("Origin");
        return origin != null
                && !origin.equalsIgnoreCase("http://" + authority)
                && !origin.equalsIgnoreCase("https://" + authority);
    }

    /** Whether the request opens a page in a tab of its own, which the page that linked to it cannot read. */
    static boolean opensTab(HttpServerRequest request) {
        return "document".equals(request.getHeader("Sec-Fetch-Dest"));
    }

    /** The host and port that the request names. */
    static String authority(HttpServerRequest request) {
        return Objects.toString(request.authority(), "");
    }

    /** The host without its port, with one name for all loopback addresses. */
    static String host(String authority) {
        String host = PORT.matcher(authority).replaceFirst("").toLowerCase(Locale.ROOT);
        return loopback(host) ? "localhost" : host;
    }

    /** Never asks DNS: a name that resolves to a loopback address is just what a rebinding attack brings. */
    static boolean loopback(String host) {
        InetAddress address = IpLiterals.parse(host);
        return address == null ? host.equalsIgnoreCase("localhost") : address.isLoopbackAddress();
    }
}
