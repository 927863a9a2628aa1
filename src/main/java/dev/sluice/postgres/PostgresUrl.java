package dev.sluice.postgres;

import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.pgclient.PgConnectOptions;
import io.vertx.pgclient.SslMode;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Reads a URL as libpq does: TLS where the server has it, verified only if {@code sslmode} says so. Parameters that
 * only other clients know, such as {@code channel_binding} or {@code pgbouncer}, are passed over.
 */
public final class PostgresUrl {
    private static final Pattern URL = Pattern.compile("(?:jdbc:)?postgres(?:ql)?://"
            + "(?:(?<user>[^:@/?]*)(?::(?<password>[^@/]*))?@)?"
            + "(?:(?<host>[\\w.-]+)|\\[(?<ipv6>[\\p{XDigit}:.]+)\\])(?::(?<port>\\d{1,5}))?"
            + "(?:/(?<database>[^/?@]*))?(?:\\?(?<query>.*))?");

    private PostgresUrl() {}

    /** Throws an {@link IllegalArgumentException} that quotes nothing of the URL. */
    public static PgConnectOptions parse(String url) {
        Matcher parts = URL.matcher(url.strip());
        if (!parts.matches()) {
            throw unreadable();
        }
        Map<String, String> values = new HashMap<>();
        for (String name : List.of("user", "password", "host", "ipv6", "port", "database")) {
            Optional.ofNullable(parts.group(name))
                    .filter(text -> !text.isEmpty())
                    .ifPresent(text -> values.put(name, decode(text)));
        }
        for (String parameter :
                Objects.requireNonNullElse(parts.group("query"), "").split("&", -1)) {
            String[] pair = parameter.split("=", 2);
            if (pair.length == 2) {
                values.put(pair[0], decode(pair[1]));
            }
        }
        return secure(connectTo(values), values);
    }

    private static PgConnectOptions connectTo(Map<String, String> values) {
        String port = values.getOrDefault("port", "5432");
        if (!port.matches("\\d{1,5}") || Integer.parseInt(port) > 65_535) {
            throw new IllegalArgumentException("expected a port, up to 65535");
        }
        // PgBouncer refuses a connection that sets a parameter which it does not track, as the client's defaults do.
        Map<String, String> properties = new HashMap<>(Map.of("client_encoding", "utf8", "DateStyle", "ISO"));
        properties.put("application_name", values.getOrDefault("application_name", "sluice"));
        Optional.ofNullable(values.get("options")).ifPresent(options -> properties.put("options", options));
        Stream.of("search_path", "currentSchema", "schema")
                .flatMap(name -> Stream.ofNullable(values.get(name)))
                .filter(schema -> !schema.equals("public"))
                .forEach(schema -> properties.put("search_path", schema));
        String user = values.getOrDefault("user", "postgres");
        return new PgConnectOptions()
                .setHost(values.getOrDefault("host", values.get("ipv6")))
                .setPort(Integer.parseInt(port))
                .setUser(user)
                .setPassword(values.getOrDefault("password", ""))
                .setDatabase(values.getOrDefault("dbname", values.getOrDefault("database", user)))
                .setProperties(properties);
    }

    private static PgConnectOptions secure(PgConnectOptions options, Map<String, String> values) {
        String roots = values.get("sslrootcert");
        String fallback =
                "system".equals(roots) ? "verify-full" : "true".equals(values.get("ssl")) ? "require" : "prefer";
        String word = values.getOrDefault("sslmode", fallback).replace("no-verify", "require");
        SslMode mode = Stream.of(SslMode.values())
                .filter(known -> known.value.equalsIgnoreCase(word))
                .findAny()
                .orElseThrow(() -> new IllegalArgumentException(
                        "expected an sslmode of disable, allow, prefer, require, verify-ca or verify-full"));
        if (roots != null && !roots.equals("system")) {
            options.setPemTrustOptions(new PemTrustOptions().addCertPath(roots));
        }
        if (values.containsKey("sslcert") && values.containsKey("sslkey")) {
            options.setPemKeyCertOptions(
                    new PemKeyCertOptions().setCertPath(values.get("sslcert")).setKeyPath(values.get("sslkey")));
        }
        boolean verifies =
                mode == SslMode.VERIFY_CA || mode == SslMode.VERIFY_FULL || (mode == SslMode.REQUIRE && roots != null);
        options.setTrustAll(!verifies).setHostnameVerificationAlgorithm(mode == SslMode.VERIFY_FULL ? "HTTPS" : "");
        // The client's own verify modes refuse to rely on the system's certificate authorities.
        return options.setSslMode(verifies ? SslMode.REQUIRE : mode);
    }

    /** A plus sign is itself, as everywhere in a URL but in a form. */
    private static String decode(String text) {
        try {
            return URLDecoder.decode(text.replace("+", "%2B"), StandardCharsets.UTF_8);
        } catch (IllegalArgumentException quotesTheText) {
            throw unreadable();
        }
    }

    private static IllegalArgumentException unreadable() {
        return new IllegalArgumentException(
                "expected a URL with one host, such as postgresql://USER:PASSWORD@host:5432/database. Percent-encode the user and the password");
    }
}
