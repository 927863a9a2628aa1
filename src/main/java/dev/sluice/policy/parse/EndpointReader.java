package dev.sluice.policy.parse;

import dev.sluice.policy.model.Endpoint;
import dev.sluice.policy.model.OutboundProxy;
import dev.sluice.policy.model.Secret;
import dev.sluice.policy.syntax.HeaderSyntax;
import dev.sluice.policy.syntax.HostAndPort;
import dev.sluice.policy.syntax.PercentEncoding;
import dev.sluice.policy.syntax.Units;
import dev.sluice.policy.yaml.YamlSection;
import dev.sluice.policy.yaml.YamlValue;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Base64;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads how to reach an upstream. */
final class EndpointReader {
    /** Stands in for a URL that is wrong, or that {@code check} cannot see; such a policy never serves. */
    static final URI UNREAD = URI.create("https://unread.invalid");

    /** The user and password end at the last {@code @}, so that a password works with or without percent-escapes. */
    private static final Pattern PROXY_URL = Pattern.compile("(?i)http://(?:(?<login>.+)@)?(?<authority>[^@/]+)/?");

    private EndpointReader() {}

    static Endpoint read(YamlSection upstream) {
        URI url = Objects.requireNonNullElse(upstream.require("url").secret(EndpointReader::baseUrl), UNREAD);
        YamlValue tls = upstream.get("tls");
        if (tls.present() && !url.getScheme().equals("https")) {
            tls.error("needs a url that starts with https://");
        }
        Map<String, Secret> headers = headers(upstream.get("headers"));
        return new Endpoint(
                url,
                headers,
                upstream.get("connect-timeout").as(Units.duration("1ms", "1h"), Duration.ofSeconds(5)),
                TlsReader.read(tls),
                upstream.get("http").as(Units.oneOf("auto", "1.1"), "auto").equals("auto"),
                upstream.get("proxy").secret(EndpointReader::proxy),
                OAuthReader.read(upstream.get("oauth"), headers.keySet()));
    }

    static URI httpUrl(String text) {
        URI url;
        try {
            url = new URI(new URI(text.strip()).toASCIIString());
        } catch (URISyntaxException e) {
            throw Units.expected("a URL such as https://api.example.com, with no spaces or braces");
        }
        if (!"http".equalsIgnoreCase(url.getScheme()) && !"https".equalsIgnoreCase(url.getScheme())) {
            throw Units.expected("a URL that starts with http:// or https://");
        }
        // Throws if the host or the port is not valid.
        var unused = HostAndPort.of(url);
        return URI.create(url.getScheme().toLowerCase(Locale.ROOT)
                + url.toString().substring(url.getScheme().length()));
    }

    /** As {@link #httpUrl}. {@code remedy} tells a user who put a password into it what to do instead. */
    static URI urlWithoutPassword(String text, String remedy) {
        URI url = httpUrl(text);
        if (url.getRawAuthority().contains("@")) {
            throw new IllegalArgumentException("a URL cannot carry a password; " + remedy);
        }
        return url;
    }

    /** The scheme, host and port. */
    static URI origin(URI url) {
        return URI.create(url.getScheme() + "://" + url.getRawAuthority());
    }

    /** The path and query, which may hold a token. */
    static Secret target(URI url) {
        String query = url.getRawQuery() == null ? "" : "?" + url.getRawQuery();
        return new Secret((url.getRawPath().isEmpty() ? "/" : url.getRawPath()) + query);
    }

    /** Without a final slash, since a call's path brings its own. */
    private static URI baseUrl(String text) {
        URI url = urlWithoutPassword(text, "set Authorization under 'headers'");
        if (url.getRawQuery() != null || url.getRawFragment() != null) {
            throw new IllegalArgumentException("a base URL cannot have a query or a fragment");
        }
        String whole = url.toString();
        int end = whole.length();
        while (whole.charAt(end - 1) == '/') {
            end--;
        }
        return URI.create(whole.substring(0, end));
    }

    private static OutboundProxy proxy(String text) {
        Matcher url = PROXY_URL.matcher(text.strip());
        HostAndPort address = url.matches() ? HostAndPort.parse(url.group("authority"), 80) : null;
        if (address == null) {
            throw Units.expected("an HTTP proxy's URL, such as http://proxy:3128 or http://user:password@proxy:3128");
        }
        String login = url.group("login");
        if (login == null) {
            return new OutboundProxy(address, null);
        }
        String octets = PercentEncoding.decode(
                PercentEncoding.octets(login.contains(":") ? login : login + ":", StandardCharsets.UTF_8));
        return new OutboundProxy(
                address,
                new Secret(
                        "Basic " + Base64.getEncoder().encodeToString(octets.getBytes(StandardCharsets.ISO_8859_1))));
    }

    private static Map<String, Secret> headers(YamlValue listed) {
        Map<String, Secret> headers = new LinkedHashMap<>();
        HeadersReader.entries(listed)
                .forEach((name, value) -> headers.put(
                        name, new Secret(Objects.requireNonNullElse(value.secret(HeaderSyntax::value), ""))));
        return Collections.unmodifiableMap(headers);
    }
}
