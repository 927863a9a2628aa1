package dev.sluice.encryption;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.HexFormat;
import javax.crypto.Cipher;
import javax.crypto.Mac;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * One of the secret keys. An encrypted value is {@link #MARKER}, the key's 4-byte id, a 12-byte salt, a 12-byte nonce,
 * and the AES-256-GCM ciphertext with its tag.
 *
 * <p>Random nonces are safe for 2^32 values under one key, which a busy fleet writes in days. So each value is encrypted
 * under a key of its own, derived from the salt.
 */
final class EncryptionKey {
    /** No stored answer and no cached entry begins with this byte. */
    static final byte MARKER = (byte) 0xE1;

    private static final String HMAC = "HmacSHA256";
    private static final int ID_AT = 1;
    private static final int SALT_AT = ID_AT + 4;
    private static final int NONCE_AT = SALT_AT + 12;
    private static final int CIPHERTEXT_AT = NONCE_AT + 12;
    private static final int TAG_BYTES = 16;

    private final SecureRandom random = new SecureRandom();
    private final byte[] master;
    private final byte[] id;

    EncryptionKey(String secret) {
        master = hmac(secret.getBytes(StandardCharsets.UTF_8), "sluice encryption".getBytes(StandardCharsets.UTF_8));
        id = Arrays.copyOf(hmac(master, "id".getBytes(StandardCharsets.UTF_8)), SALT_AT - ID_AT);
    }

    /** The id of the key that encrypted {@code value}; empty if the value is too short to be whole. */
    static String idOf(byte[] value) {
        return value.length < CIPHERTEXT_AT + TAG_BYTES ? "" : HexFormat.of().formatHex(value, ID_AT, SALT_AT);
    }

    String id() {
        return HexFormat.of().formatHex(id);
    }

    byte[] encrypt(byte[] plain, String place) {
        byte[] saltAndNonce = new byte[CIPHERTEXT_AT - SALT_AT];
        random.nextBytes(saltAndNonce);
        byte[] value = ByteBuffer.allocate(CIPHERTEXT_AT + plain.length + TAG_BYTES)
                .put(MARKER)
                .put(id)
                .put(saltAndNonce)
                .array();
        try {
            cipher(Cipher.ENCRYPT_MODE, value, place).doFinal(plain, 0, plain.length, value, CIPHERTEXT_AT);
            return value;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Null if the value was changed, or encrypted for another place. */
    byte @Nullable [] decrypt(byte[] value, String place) {
        try {
            return cipher(Cipher.DECRYPT_MODE, value, place)
                    .doFinal(value, CIPHERTEXT_AT, value.length - CIPHERTEXT_AT);
        } catch (GeneralSecurityException e) {
            return null;
        }
    }

    private Cipher cipher(int mode, byte[] value, String place) throws GeneralSecurityException {
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(
                mode,
                new SecretKeySpec(hmac(master, Arrays.copyOf(value, NONCE_AT)), "AES"),
                new GCMParameterSpec(TAG_BYTES * Byte.SIZE, value, NONCE_AT, CIPHERTEXT_AT - NONCE_AT));
        cipher.updateAAD(place.getBytes(StandardCharsets.UTF_8));
        return cipher;
    }

    private static byte[] hmac(byte[] key, byte[] message) {
        try {
            Mac mac = Mac.getInstance(HMAC);
            mac.init(new SecretKeySpec(key, HMAC));
            return mac.doFinal(message);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
