package dev.sluice.admin.auth;

import dev.sluice.core.Digest;
import dev.sluice.policy.PolicyWatcher;
import dev.sluice.policy.model.Operator;
import dev.sluice.policy.model.Secret;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.jspecify.annotations.Nullable;

/** {@code SLUICE_ADMIN_TOKEN}, and the {@code operators} of the policy in force. Any thread may ask. */
@Singleton
public final class AdminCredentials {
    private static final String SCHEME = "Bearer ";

    private final AdminIdentity unnamed;
    private final Supplier<List<Operator>> operators;

    @Inject
    AdminCredentials(@ConfigProperty(name = "sluice.admin.token") Optional<String> token, PolicyWatcher policies) {
        this(token, () -> policies.current().operators());
    }

    AdminCredentials(Optional<String> token, Supplier<List<Operator>> operators) {
        // A secret made with echo ends in a newline, which no header can carry.
        String digest = token.map(String::strip)
                .filter(text -> !text.isEmpty())
                .map(Digest::of)
                .orElse(null);
        this.unnamed = new AdminIdentity(null, false, digest);
        this.operators = operators;
    }

    /** Whether the admin port needs a token or a sign-in. */
    public boolean required() {
        return unnamed.tokenDigest() != null || !operators.get().isEmpty();
    }

    /** Whose token an {@code Authorization} header holds. While none is needed, anyone is the unnamed operator. */
    @Nullable
    AdminIdentity ofBearer(@Nullable String authorization) {
        if (!required()) {
            return unnamed;
        }
        if (authorization == null || !authorization.regionMatches(true, 0, SCHEME, 0, SCHEME.length())) {
            return null;
        }
        String offered = Digest.of(authorization.substring(SCHEME.length()).strip());
        for (Operator operator : operators.get()) {
            if (operator.tokens().stream().anyMatch(token -> same(offered, Digest.of(token.reveal())))) {
                return identity(operator);
            }
        }
        return unnamed.tokenDigest() != null && same(offered, unnamed.tokenDigest()) ? unnamed : null;
    }

    /** Whose link or cookie this claims to be. Only {@link SignIns} can tell whether that is true. */
    @Nullable
    AdminIdentity claimedBy(String secret) {
        if (!secret.contains(".")) {
            return unnamed.tokenDigest() != null || !required() ? unnamed : null;
        }
        return operators.get().stream()
                .map(AdminCredentials::identity)
                .filter(identity -> secret.startsWith(identity.secretPrefix()))
                .findAny()
                .orElse(null);
    }

    private static AdminIdentity identity(Operator operator) {
        // All of its tokens, so that withdrawing any one ends the sign-ins that it may have opened.
        String digest = Digest.of(
                operator.tokens().stream().map(Secret::reveal).sorted().toArray(String[]::new));
        return new AdminIdentity(operator.name(), operator.readOnly(), digest);
    }

    /** Digests are compared, so that the time taken tells neither a token's length nor how much of it matched. */
    private static boolean same(String digest, String other) {
        return MessageDigest.isEqual(digest.getBytes(StandardCharsets.UTF_8), other.getBytes(StandardCharsets.UTF_8));
    }
}
