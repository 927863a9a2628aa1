package dev.sluice.redis;

/** The names of Redis keys. The hash tag keeps one script's keys in one Cluster slot. */
public final class RedisKeys {
    private RedisKeys() {}

    /** A key of one upstream. Any value from a caller in {@code rest} is hashed first. */
    public static String of(String upstream, String rest) {
        return "sluice:v1:{" + upstream + "}:" + rest;
    }

    /** A key that belongs to no upstream; an upstream's name cannot begin with a dot. */
    public static String global(String rest) {
        return of(".sluice", rest);
    }
}
