package dev.sluice.policy.syntax;

import java.net.URI;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where to connect. {@link URI} gives no host for a name with an underscore, which Compose services often have, so
 * authorities are read here.
 *
 * @param host a name or an IP address, without brackets
 */
public record HostAndPort(String host, int port) {
    private static final Pattern AUTHORITY = Pattern.compile(
            "(?:(?<name>[A-Za-z0-9_][A-Za-z0-9_.-]{0,253})|\\[(?<ipv6>[0-9A-Fa-f:.]{2,45}(?:%[\\w.-]{1,32})?)])(?::(?<port>\\d{0,5}))?");

    /** Reads {@code host} or {@code host:port}. Null if it is neither. */
    public static @Nullable HostAndPort parse(String authority, int defaultPort) {
        Matcher parts = AUTHORITY.matcher(authority);
        if (!parts.matches() || authority.contains("..")) {
            return null;
        }
        String digits = parts.group("port");
        int port = digits == null || digits.isEmpty() ? defaultPort : Integer.parseInt(digits);
        return port < 1 || port > 65_535
                ? null
                : new HostAndPort(Objects.requireNonNullElse(parts.group("name"), parts.group("ipv6")), port);
    }

    /** The host and port of an {@code http} or {@code https} URL. */
    public static HostAndPort of(URI url) {
        String authority = Objects.requireNonNullElse(url.getRawAuthority(), "");
        HostAndPort parsed = parse(authority.substring(authority.lastIndexOf('@') + 1), defaultPort(url.getScheme()));
        if (parsed == null) {
            throw Units.expected("a host of A-Z, 0-9, '-', '_' and '.', and a port from 1 to 65535");
        }
        return parsed;
    }

    public static int defaultPort(String scheme) {
        return "https".equalsIgnoreCase(scheme) ? 443 : 80;
    }

    /** The host in lower case and without a final dot, so that two spellings of one name are equal. */
    public String canonicalHost() {
        return host.substring(0, host.length() - (host.endsWith(".") ? 1 : 0)).toLowerCase(Locale.ROOT);
    }

    /** As in a URL or a {@code CONNECT}. */
    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
