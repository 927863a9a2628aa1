package dev.sluice.runtime;

import dev.sluice.policy.model.Caller;
import dev.sluice.policy.model.Secret;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Names a call's sender by its token. */
public final class CallerTokens {

    private final List<Map.Entry<byte[], Caller>> credentials = new ArrayList<>();
    private final boolean required;

    CallerTokens(Collection<Caller> callers) {
        required = !callers.isEmpty();
        for (Caller caller : callers) {
            for (Secret token : caller.tokens()) {
                credentials.add(Map.entry(token.reveal().getBytes(StandardCharsets.UTF_8), caller));
            }
        }
    }

    public boolean required() {
        return required;
    }

    /** Compares every token in full, so the time taken depends only on the length of the one that was sent. */
    public @Nullable Caller find(List<String> sent) {
        if (sent.size() != 1 || sent.get(0).isEmpty()) {
            return null;
        }
        byte[] token = sent.get(0).getBytes(StandardCharsets.ISO_8859_1);
        Caller found = null;
        for (var credential : credentials) {
            if (MessageDigest.isEqual(token, credential.getKey())) {
                found = credential.getValue();
            }
        }
        return found;
    }
}
