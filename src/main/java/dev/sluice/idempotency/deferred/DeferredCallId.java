package dev.sluice.idempotency.deferred;

import dev.sluice.idempotency.record.Deferral;
import dev.sluice.idempotency.record.IdempotencyRecord;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.HexFormat;
import java.util.random.RandomGenerator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A deferred call's id. It leads any replica to the record, and only who has its token can use it. */
public record DeferredCallId(String upstream, String recordId, String token) {
    /** What a call's location has before its id. */
    public static final String LOCATION = "/.sluice/calls/";

    private static final int TOKEN_BYTES = 18;
    private static final Pattern FORM = Pattern.compile("([\\w-]{24})([\\w-]{24})((?:[0-9a-f]{2}){1,200})");

    static DeferredCallId of(IdempotencyRecord record, Deferral deferral) {
        return new DeferredCallId(record.upstream(), record.id(), deferral.token());
    }

    /** Null for text that is no id. */
    public static @Nullable DeferredCallId parse(String text) {
        Matcher parts = FORM.matcher(text);
        return parts.matches()
                ? new DeferredCallId(
                        new String(HexFormat.of().parseHex(parts.group(3)), StandardCharsets.UTF_8),
                        parts.group(2),
                        parts.group(1))
                : null;
    }

    static String newToken(RandomGenerator random) {
        byte[] bytes = new byte[TOKEN_BYTES];
        random.nextBytes(bytes);
        return Base64.getUrlEncoder().encodeToString(bytes);
    }

    /** Whether {@code record} is this call's, and not that of another call with its key. */
    boolean names(IdempotencyRecord record) {
        Deferral deferral = record.deferral();
        return deferral != null
                && MessageDigest.isEqual(
                        token.getBytes(StandardCharsets.US_ASCII),
                        deferral.token().getBytes(StandardCharsets.US_ASCII));
    }

    public String text() {
        return token + recordId + HexFormat.of().formatHex(upstream.getBytes(StandardCharsets.UTF_8));
    }
}
