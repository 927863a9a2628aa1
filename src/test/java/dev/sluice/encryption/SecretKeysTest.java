package dev.sluice.encryption;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class SecretKeysTest {
    private static final String OLD = "o".repeat(32);
    private static final String NEW = "n".repeat(32);
    private static final byte[] CARD = "card 4242".getBytes(StandardCharsets.UTF_8);

    private final List<String> asked = new ArrayList<>();

    @Test
    void theFirstKeyEncryptsAndAnyDecrypts() {
        byte[] stored = keys(OLD + ", " + NEW).encrypt(CARD, "here");

        assertThat(stored).isNotEqualTo(keys(OLD).encrypt(CARD, "here"));
        assertThat(keys(NEW + "," + OLD + "\n").decrypt(stored, "here")).isEqualTo(CARD);
        assertThat(keys(NEW).decrypt(CARD, "here")).isEqualTo(CARD);
        assertThat(keys(NEW).decrypt(stored, "here")).isNull();
        assertThat(keys("").decrypt(stored, "here")).isNull();
        assertThat(asked).hasSize(2).containsOnly(keys(OLD).ids().get(0));
    }

    @Test
    void aValueThatWasMovedChangedOrCutIsUnreadable() {
        SecretKeys keys = keys(OLD);
        byte[] stored = keys.encrypt(CARD, "here");

        assertThat(keys.decrypt(stored, "there")).isNull();
        for (int at = 1; at < stored.length; at++) {
            byte[] changed = stored.clone();
            changed[at] ^= 1;
            assertThat(keys.decrypt(changed, "here")).isNull();
            assertThat(keys.decrypt(Arrays.copyOf(stored, at), "here")).isNull();
        }
        assertThat(keys.decryptBase64("not base64", "here")).isNull();
    }

    @Test
    void aShortKeyIsRefusedWithoutBeingQuoted() {
        assertThatThrownBy(() -> keys(OLD + ",hunter2"))
                .hasMessageContaining("key 2 has 7")
                .hasMessageNotContaining("hunter2");
    }

    private SecretKeys keys(String setting) {
        return new SecretKeys(setting, asked::add);
    }
}
