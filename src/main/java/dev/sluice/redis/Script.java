package dev.sluice.redis;

import dev.sluice.call.Bundled;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A Lua script, and the name by which Redis remembers it. */
public record Script(String source, String sha) {

    /** Joins files under {@code lua/}, so that scripts can share their first parts. */
    public static Script load(String... names) {
        return of(Stream.of(names)
                .map(name -> Bundled.text("/lua/" + name + ".lua"))
                .collect(Collectors.joining("\n")));
    }

    public static Script of(String source) {
        try {
            byte[] sha = MessageDigest.getInstance("SHA-1").digest(source.getBytes(StandardCharsets.UTF_8));
            return new Script(source, HexFormat.of().formatHex(sha));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
