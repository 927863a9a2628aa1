package dev.sluice.core;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** Hashes callers' values before they enter a key. The result is stored in Redis, so it must never change. */
public final class Digest {
    private final MessageDigest sha256;

    public Digest() {
        try {
            sha256 = MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    public static String of(@Nullable String... parts) {
        Digest digest = new Digest();
        for (String part : parts) {
            digest.add(part);
        }
        return digest.finish();
    }

    /** Null differs from every text. */
    public Digest add(@Nullable String part) {
        return part == null ? length(-1) : add(part.getBytes(StandardCharsets.UTF_8));
    }

    public Digest add(byte[] part) {
        length(part.length);
        sha256.update(part);
        return this;
    }

    /** 144 bits, as 24 characters that are safe in a key and in a URL. */
    public String finish() {
        return Base64.getUrlEncoder().encodeToString(Arrays.copyOf(sha256.digest(), 18));
    }

    // The length keeps ("ab", "c") apart from ("a", "bc").
    private Digest length(int length) {
        sha256.update(ByteBuffer.allocate(Integer.BYTES).putInt(length).array());
        return this;
    }
}
