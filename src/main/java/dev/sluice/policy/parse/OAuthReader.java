package dev.sluice.policy.parse;

import dev.sluice.policy.model.OAuthSettings;
import dev.sluice.policy.model.Secret;
import dev.sluice.policy.select.BodyTemplate;
import dev.sluice.policy.select.FormTemplate;
import dev.sluice.policy.select.Selectors;
import dev.sluice.policy.select.Template;
import dev.sluice.policy.select.TemplateValues;
import dev.sluice.policy.syntax.HeaderSyntax;
import dev.sluice.policy.syntax.Units;
import dev.sluice.policy.yaml.YamlSection;
import dev.sluice.policy.yaml.YamlValue;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads an upstream's {@code oauth}. */
final class OAuthReader {
    private static final TemplateReader BODIES = new TemplateReader(List.of(), null);
    private static final TemplateReader HEADER = new TemplateReader(List.of(OAuthSettings.TOKEN), null);
    private static final Map.Entry<String, Template> BEARER =
            Map.entry("Authorization", Template.parse("Bearer {token}"));

    private OAuthReader() {}

    /** {@code injected} names the upstream's {@code headers}. */
    static @Nullable OAuthSettings read(YamlValue value, Set<String> injected) {
        if (!value.present()) {
            return null;
        }
        YamlSection oauth = value.section();
        Map.Entry<String, Template> header = header(oauth.get("header"));
        if (injected.stream().anyMatch(header.getKey()::equalsIgnoreCase)) {
            value.error("sets " + header.getKey() + ", which 'headers' sets too; remove it there");
        }
        return new OAuthSettings(
                request(oauth),
                pointers(oauth),
                header.getKey(),
                header.getValue(),
                oauth.get("renew-gap").as(Units.duration("0", "1d"), Duration.ofSeconds(10)));
    }

    private static OAuthSettings.TokenRequest request(YamlSection oauth) {
        URI url = Objects.requireNonNullElse(oauth.require("url").secret(OAuthReader::url), EndpointReader.UNREAD);
        BodyTemplate own = BODIES.body(oauth);
        YamlValue scope = oauth.get("scope");
        if (own != null && scope.present()) {
            scope.error("belongs to the standard request; with 'json' or 'form', put it there");
        }
        boolean basic = own == null
                || oauth.get("client-id").present()
                || oauth.get("client-secret").present();
        BodyTemplate body = own == null ? clientCredentials(scope) : own;
        return new OAuthSettings.TokenRequest(
                EndpointReader.origin(url),
                EndpointReader.target(url),
                basic ? basicAuthorization(oauth) : null,
                body.contentType(),
                new Secret(body.fill(TemplateValues.NONE)));
    }

    private static BodyTemplate clientCredentials(YamlValue scope) {
        List<Map.Entry<String, Template>> fields = new ArrayList<>();
        fields.add(Map.entry("grant_type", Template.parse("client_credentials")));
        List<String> scopes = scope.listOf(64, String::strip);
        if (!scopes.isEmpty()) {
            fields.add(Map.entry("scope", Template.parse(Template.quote(String.join(" ", scopes)))));
        }
        return new FormTemplate(fields);
    }

    /** RFC 6749, section 2.3.1: the id and the secret are each form-encoded first. */
    private static Secret basicAuthorization(YamlSection oauth) {
        String pair = Stream.of("client-id", "client-secret")
                .map(key -> Objects.requireNonNullElse(oauth.require(key).secret(String::strip), ""))
                .map(part -> URLEncoder.encode(part, StandardCharsets.UTF_8))
                .collect(Collectors.joining(":"));
        return new Secret("Basic " + Base64.getEncoder().encodeToString(pair.getBytes(StandardCharsets.US_ASCII)));
    }

    private static URI url(String text) {
        return EndpointReader.urlWithoutPassword(text, "use 'client-id' and 'client-secret'");
    }

    private static OAuthSettings.TokenPointers pointers(YamlSection oauth) {
        YamlValue expiresIn = oauth.get("expires-in");
        YamlValue expiresAt = oauth.get("expires-at");
        if (expiresIn.present() && expiresAt.present()) {
            expiresAt.error("cannot go with 'expires-in'; give one of them");
        }
        return new OAuthSettings.TokenPointers(
                Objects.requireNonNullElse(oauth.get("token").secret(OAuthReader::pointer), "/access_token"),
                (expiresAt.present() ? expiresAt : expiresIn).as(OAuthReader::pointer, "/expires_in"),
                expiresAt.present());
    }

    private static String pointer(String text) {
        String pointer = text.strip().replaceFirst("^json:", "");
        if (!Selectors.isPointer(pointer)) {
            throw Units.expected("a JSON pointer into the token endpoint's answer, such as /response/access_token");
        }
        return pointer;
    }

    /** Takes {@code "Name: value"}, and also the mapping that YAML makes of it without quotes. */
    private static Map.Entry<String, Template> header(YamlValue value) {
        if (!value.isMapping()) {
            return Objects.requireNonNullElse(value.secret(Template::quote, OAuthReader::headerLine), BEARER);
        }
        Map<String, Template> headers = HEADER.headers(value);
        if (headers.size() != 1
                || headers.values().iterator().next().placeholders().isEmpty()) {
            value.error("expected one header with {token} in it, such as \"Authorization: Bearer {token}\"");
            return BEARER;
        }
        return headers.entrySet().iterator().next();
    }

    private static Map.Entry<String, Template> headerLine(String line) {
        int colon = line.indexOf(':');
        Template template = HEADER.parse(HeaderSyntax.value(line.substring(colon + 1)));
        if (colon < 0 || template.placeholders().isEmpty()) {
            throw Units.expected("a header with {token} in it, such as \"Authorization: Bearer {token}\"");
        }
        return Map.entry(HeaderSyntax.name(line.substring(0, colon)), template);
    }
}
