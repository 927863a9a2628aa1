package dev.sluice.encryption;

import java.util.Base64;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The keys in {@code SLUICE_SECRET_KEY}: the first encrypts, and all decrypt. There may be none. */
public final class SecretKeys {
    public static final String SETTING = "sluice.secret-key";

    private static final int SHORTEST = 32;
    private static final Pattern BASE64 = Pattern.compile("[A-Za-z0-9+/]++={0,2}");

    private final List<EncryptionKey> keys;
    private final Consumer<String> onUnreadable;

    /**
     * Throws an {@link IllegalArgumentException} that quotes no key.
     *
     * @param setting keys with commas between; empty for none
     * @param onUnreadable gets the id of the key that a value asks for, whenever one cannot be decrypted
     */
    public SecretKeys(String setting, Consumer<String> onUnreadable) {
        this.keys = split(setting).stream().map(EncryptionKey::new).toList();
        this.onUnreadable = onUnreadable;
    }

    public static SecretKeys none() {
        return new SecretKeys("", id -> {});
    }

    /** The keys in a value of the setting. Throws as the constructor does. */
    public static List<String> split(String setting) {
        List<String> secrets = setting.isEmpty()
                ? List.of()
                : Stream.of(setting.split(",", -1)).map(String::strip).toList();
        for (int i = 0; i < secrets.size(); i++) {
            if (secrets.get(i).length() < SHORTEST) {
                throw new IllegalArgumentException(
                        "expected keys of at least " + SHORTEST + " characters, with commas between, but key " + (i + 1)
                                + " has " + secrets.get(i).length() + "; `openssl rand -base64 32` makes one");
            }
        }
        return secrets;
    }

    public boolean isSet() {
        return !keys.isEmpty();
    }

    /** They tell keys apart, and show nothing of them. */
    public List<String> ids() {
        return keys.stream().map(EncryptionKey::id).toList();
    }

    /** Gives {@code plain} itself if no key is set. The result can be decrypted only for the same {@code place}. */
    public byte[] encrypt(byte[] plain, String place) {
        return isSet() ? keys.get(0).encrypt(plain, place) : plain;
    }

    /** Gives a value that was stored without a key as it is, and null for one that cannot be decrypted. */
    public byte @Nullable [] decrypt(byte[] stored, String place) {
        if (stored.length == 0 || stored[0] != EncryptionKey.MARKER) {
            return stored;
        }
        String id = EncryptionKey.idOf(stored);
        for (EncryptionKey key : keys) {
            byte[] plain = key.id().equals(id) ? key.decrypt(stored, place) : null;
            if (plain != null) {
                return plain;
            }
        }
        onUnreadable.accept(id);
        return null;
    }

    /** As {@link #decrypt}, for a value that is known to be encrypted. */
    public byte @Nullable [] decryptBase64(String stored, String place) {
        byte[] value = stored.length() % 4 == 0 && BASE64.matcher(stored).matches()
                ? Base64.getDecoder().decode(stored)
                : new byte[1];
        if (value[0] != EncryptionKey.MARKER) {
            onUnreadable.accept("");
            return null;
        }
        return decrypt(value, place);
    }
}
