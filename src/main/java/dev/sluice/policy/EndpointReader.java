package dev.sluice.policy;

import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Reads how to reach an upstream. */
final class EndpointReader {
    /** Stands in for a URL that is wrong, or that {@code check} cannot see; such a policy never serves. */
    private static final URI UNREAD = URI.create("https://unread.invalid");

    private EndpointReader() {}

    static Endpoint read(Section upstream) {
        URI url = Objects.requireNonNullElse(upstream.require("url").secret(EndpointReader::baseUrl), UNREAD);
        Value tls = upstream.get("tls");
        if (tls.present() && !url.getScheme().equals("https")) {
            tls.error("needs a url that starts with https://");
        }
        return new Endpoint(
                url,
                headers(upstream.get("headers")),
                upstream.get("connect-timeout").as(Units.duration("1ms", "1h"), Duration.ofSeconds(5)),
                TlsReader.read(tls));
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
        if (url.getHost() == null || url.getPort() == 0 || url.getPort() > 65_535) {
            throw Units.expected("a host of A-Z, 0-9, '-' and '.' (no '_'), and a port from 1 to 65535");
        }
        return URI.create(url.getScheme().toLowerCase(Locale.ROOT)
                + url.toString().substring(url.getScheme().length()));
    }

    /** Without a final slash, since a call's path brings its own. */
    private static URI baseUrl(String text) {
        URI url = httpUrl(text);
        if (url.getRawUserInfo() != null) {
            throw new IllegalArgumentException("a URL cannot carry a password; set Authorization under 'headers'");
        }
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

    private static Map<String, Secret> headers(Value listed) {
        Map<String, Secret> headers = new LinkedHashMap<>();
        Set<String> names = new HashSet<>();
        listed.entries().forEach((name, value) -> {
            try {
                if (!names.add(HeaderRules.lowerName(name))) {
                    value.error("repeated header: names differ only in letter case");
                }
            } catch (IllegalArgumentException e) {
                value.error(String.valueOf(e.getMessage()));
            }
            headers.put(name.strip(), new Secret(Objects.requireNonNullElse(value.secret(HeaderRules::value), "")));
        });
        return Collections.unmodifiableMap(headers);
    }
}
