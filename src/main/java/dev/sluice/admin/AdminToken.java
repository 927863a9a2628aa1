package dev.sluice.admin;

import dev.sluice.call.Digest;
import jakarta.inject.Singleton;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.Optional;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.jspecify.annotations.Nullable;

/** {@code SLUICE_ADMIN_TOKEN}. */
@Singleton
final class AdminToken {
    private static final String SCHEME = "Bearer ";

    private final @Nullable String digest;

    // A secret made with echo ends in a newline, which no header can carry.
    AdminToken(@ConfigProperty(name = "sluice.admin.token") Optional<String> token) {
        this.digest = token.map(String::strip)
                .filter(text -> !text.isEmpty())
                .map(Digest::of)
                .orElse(null);
    }

    boolean set() {
        return digest != null;
    }

    /** Hashes a link's or a cookie's secret with the token, so that changing the token ends every sign-in. */
    String seal(String secret) {
        return Digest.of(digest, secret);
    }

    /** Compares digests, so that the time taken tells neither the token's length nor how much of it matched. */
    boolean accepts(@Nullable String authorization) {
        if (digest == null
                || authorization == null
                || !authorization.regionMatches(true, 0, SCHEME, 0, SCHEME.length())) {
            return false;
        }
        String offered = Digest.of(authorization.substring(SCHEME.length()).strip());
        return MessageDigest.isEqual(offered.getBytes(StandardCharsets.UTF_8), digest.getBytes(StandardCharsets.UTF_8));
    }
}
