package dev.sluice.cache.store;

import dev.sluice.cache.http.CacheFields;
import dev.sluice.core.Digest;
import dev.sluice.policy.syntax.PathNormalizer;
import io.vertx.core.MultiMap;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/**
 * The hashes by which entries are purged. An entry has one for its upstream, one for its path, and one for each of the
 * tags that the policy or the answer gives it.
 */
public final class PurgeTags {
    private PurgeTags() {}

    public static String all(String upstream) {
        return Digest.of(upstream);
    }

    /** Covers every spelling of the path, with any query, for every caller. */
    public static String path(String upstream, String target) {
        int query = target.indexOf('?');
        return Digest.of(upstream, "path", PathNormalizer.canonical(query < 0 ? target : target.substring(0, query)));
    }

    public static String tag(String upstream, String tag) {
        return Digest.of(upstream, "tag", tag);
    }

    /** The tags that an answer gives itself. */
    public static List<String> tagsOf(MultiMap headers) {
        Stream<String> keys =
                headers.getAll("Surrogate-Key").stream().flatMap(line -> Arrays.stream(line.split("\\s+")));
        return Stream.concat(keys, CacheFields.members(headers, "Cache-Tag").stream())
                .filter(tag -> !tag.isEmpty())
                // A header arrives as one character for each byte, while a purge names the tag as text.
                .map(tag -> new String(tag.getBytes(StandardCharsets.ISO_8859_1), StandardCharsets.UTF_8))
                .toList();
    }
}
