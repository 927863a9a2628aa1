package dev.sluice.transport.inbound;

import dev.sluice.policy.syntax.HostAndPort;
import io.vertx.core.MultiMap;
import java.net.URI;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Points the links in one answer's headers at Sluice, so that a client which follows them stays inside the limits. */
final class LinkRewriter {
    /** A link's target, or a quoted parameter, inside which angle brackets are only text. */
    private static final Pattern LINK_PART = Pattern.compile("<([^>]*+)>|\"(?:[^\"\\\\]++|\\\\.)*+\"");

    private static final Pattern REFERENCE =
            Pattern.compile("(?is)(?:(?:(?<scheme>https?):)?//(?<authority>[^/?#]*))?(?<rest>.*)");

    private final URI partner;
    private final String replacement;

    /**
     * @param partner the upstream's {@code url}
     * @param replacement the address by which the call came, such as {@code http://sluice:8080/github}
     */
    LinkRewriter(URI partner, String replacement) {
        this.partner = partner;
        this.replacement = replacement;
    }

    void rewrite(MultiMap headers) {
        rewrite(headers, "Link", this::links);
        rewrite(headers, "Location", this::reference);
        rewrite(headers, "Content-Location", this::reference);
    }

    private static void rewrite(MultiMap headers, String name, UnaryOperator<String> change) {
        List<String> values = headers.getAll(name);
        List<String> changed = values.stream().map(change).toList();
        if (!changed.equals(values)) {
            headers.set(name, changed);
        }
    }

    private String links(String value) {
        return LINK_PART
                .matcher(value)
                .replaceAll(part -> Matcher.quoteReplacement(
                        part.group(1) == null ? part.group() : "<" + reference(part.group(1)) + ">"));
    }

    private String reference(String text) {
        Matcher parts = REFERENCE.matcher(text);
        if (!parts.matches()) {
            return text;
        }
        String authority = parts.group("authority");
        String rest = pathAfterBase(parts.group("rest"));
        if (rest == null) {
            return text;
        }
        if (authority != null) {
            return isPartner(parts.group("scheme"), authority) ? join(replacement, rest) : text;
        }
        // A path from the root stays one, and a relative path already resolves against Sluice.
        return text.startsWith("/") ? join(replacement.replaceFirst("^[A-Za-z]+://[^/]*", ""), rest) : text;
    }

    /** Null if {@code path} is not within the {@code url}'s own path. */
    private @Nullable String pathAfterBase(String path) {
        String base = partner.getRawPath();
        boolean within = path.startsWith(base)
                && (path.length() == base.length() || "/?#".indexOf(path.charAt(base.length())) >= 0);
        return within ? path.substring(base.length()) : null;
    }

    private boolean isPartner(@Nullable String scheme, String authority) {
        HostAndPort own = HostAndPort.of(partner);
        HostAndPort other = HostAndPort.parse(authority, HostAndPort.defaultPort(partner.getScheme()));
        return (scheme == null || scheme.equalsIgnoreCase(partner.getScheme()))
                && other != null
                && other.port() == own.port()
                && other.canonicalHost().equals(own.canonicalHost());
    }

    private static String join(String prefix, String rest) {
        if (!prefix.isEmpty()) {
            return prefix + rest;
        }
        // A reference that began with two slashes would name a host.
        return rest.startsWith("//") ? "/." + rest : rest.startsWith("/") ? rest : "/" + rest;
    }
}
