package dev.sluice.policy.parse;

import dev.sluice.policy.model.CallbackSettings;
import dev.sluice.policy.model.DeferredSettings;
import dev.sluice.policy.model.Secret;
import dev.sluice.policy.syntax.Units;
import dev.sluice.policy.yaml.YamlSection;
import dev.sluice.policy.yaml.YamlValue;
import java.net.URI;
import java.time.Duration;
import java.util.Base64;
import java.util.Objects;

/** Reads a route's {@code deferred}. */
final class DeferredReader {
    private DeferredReader() {}

    static DeferredSettings read(YamlSection deferred) {
        YamlValue callback = deferred.get("callback");
        return new DeferredSettings(
                deferred.get("within").as(Units.duration("1s", "30d"), Duration.ofHours(24)),
                deferred.get("max").as(Units.integer(1, 100_000_000), 1_000_000),
                callback.present() ? callback(callback.section()) : null);
    }

    private static CallbackSettings callback(YamlSection callback) {
        URI url =
                Objects.requireNonNullElse(callback.require("url").secret(DeferredReader::url), EndpointReader.UNREAD);
        return new CallbackSettings(
                EndpointReader.origin(url),
                EndpointReader.target(url),
                new Secret(
                        Objects.requireNonNullElse(callback.require("secret").secret(DeferredReader::signingKey), "")));
    }

    private static URI url(String text) {
        return EndpointReader.urlWithoutPassword(text, "the receiver checks the signature instead");
    }

    private static String signingKey(String text) {
        String key = text.strip().replaceFirst("^whsec_", "");
        if (!key.matches("[A-Za-z0-9+/]{2,}={0,2}") || !isBase64(key)) {
            throw Units.expected("whsec_ and then Base64, such as 'openssl rand -base64 32' prints");
        }
        return key;
    }

    private static boolean isBase64(String text) {
        try {
            return Base64.getDecoder().decode(text).length > 0;
        } catch (IllegalArgumentException e) {
            return false;
        }
    }
}
