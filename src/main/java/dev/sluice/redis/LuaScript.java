package dev.sluice.redis;

import dev.sluice.core.BundledFiles;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A Lua script, and the SHA-1 under which Redis caches it. */
public record LuaScript(String source, String sha) {

    /** Joins files under {@code lua/}, so that scripts can share their first parts. */
    public static LuaScript load(String... names) {
        return of(Stream.of(names)
                .map(name -> BundledFiles.text("/lua/" + name + ".lua"))
                .collect(Collectors.joining("\n")));
    }

    public static LuaScript of(String source) {
        try {
            byte[] sha = MessageDigest.getInstance("SHA-1").digest(source.getBytes(StandardCharsets.UTF_8));
            return new LuaScript(source, HexFormat.of().formatHex(sha));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
