package dev.sluice.admin.auth;

import dev.sluice.core.Digest;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/**
 * Who is using the admin port.
 *
 * @param operator null for the holder of {@code SLUICE_ADMIN_TOKEN}, and for anyone while no token is needed
 * @param tokenDigest of the token that its sign-ins depend on; null while no token is needed
 */
record AdminIdentity(
        @Nullable String operator,
        boolean readOnly,
        @Nullable String tokenDigest) {
    /** What its links and cookies begin with, so that any replica can tell whose they claim to be. */
    String secretPrefix() {
        return operator == null
                ? ""
                : Base64.getUrlEncoder().withoutPadding().encodeToString(operator.getBytes(StandardCharsets.UTF_8))
                        + ".";
    }

    /**
     * Hashes a link's or a cookie's secret with the token. So a changed token ends its sign-ins, and a secret whose
     * prefix was changed to another operator's names nothing that is stored.
     */
    String hash(String secret) {
        return Digest.of(tokenDigest, secret);
    }
}
