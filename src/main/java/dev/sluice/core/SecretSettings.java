package dev.sluice.core;

import io.smallrye.config.Expressions;
import java.util.Optional;
import org.eclipse.microprofile.config.Config;

/** Reads process settings that hold secrets. */
public final class SecretSettings {
    private SecretSettings() {}

    /** The value as it was typed: a {@code $} in a key or a password starts no expression. */
    public static Optional<String> read(Config config, String setting) {
        return Expressions.withoutExpansion(() -> config.getOptionalValue(setting, String.class));
    }
}
