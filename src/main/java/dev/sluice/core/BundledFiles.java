package dev.sluice.core;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Files that ship inside Sluice. The binary has only those that {@code quarkus.native.resources.includes} names. */
public final class BundledFiles {
    private BundledFiles() {}

    public static byte @Nullable [] bytes(String path) {
        try (InputStream in = BundledFiles.class.getResourceAsStream(path)) {
            return in == null ? null : in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static String text(String path) {
        return new String(Objects.requireNonNull(bytes(path), path), StandardCharsets.UTF_8);
    }
}
