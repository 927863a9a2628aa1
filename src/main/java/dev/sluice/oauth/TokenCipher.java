package dev.sluice.oauth;

import io.vertx.core.buffer.Buffer;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.Base64;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/** AES-GCM. An encrypted value is a random 12-byte nonce, then the ciphertext and its tag. */
final class TokenCipher {
    private static final int NONCE_BYTES = 12;
    private static final int KEY_BYTES = 16;
    private static final int TAG_BITS = 128;

    private final SecureRandom random = new SecureRandom();
    private final SecretKeySpec key;

    /** {@code digest} is a {@link dev.sluice.core.Digest} of a secret. */
    TokenCipher(String digest) {
        key = new SecretKeySpec(Base64.getUrlDecoder().decode(digest), 0, KEY_BYTES, "AES");
    }

    Buffer encrypt(Buffer plain) {
        byte[] nonce = new byte[NONCE_BYTES];
        random.nextBytes(nonce);
        try {
            return Buffer.buffer(nonce).appendBytes(run(Cipher.ENCRYPT_MODE, nonce, plain.getBytes()));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Null if the value is damaged, or was encrypted under another key. */
    @Nullable
    Buffer decrypt(Buffer sealed) {
        if (sealed.length() < NONCE_BYTES + TAG_BITS / Byte.SIZE) {
            return null;
        }
        try {
            return Buffer.buffer(run(
                    Cipher.DECRYPT_MODE,
                    sealed.getBytes(0, NONCE_BYTES),
                    sealed.getBytes(NONCE_BYTES, sealed.length())));
        } catch (GeneralSecurityException e) {
            return null;
        }
    }

    private byte[] run(int mode, byte[] nonce, byte[] input) throws GeneralSecurityException {
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(mode, key, new GCMParameterSpec(TAG_BITS, nonce));
        return cipher.doFinal(input);
    }
}
