package dev.sluice.cache;

import dev.sluice.call.Digest;
import dev.sluice.policy.Paths;
import io.vertx.core.MultiMap;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** The names that a purge can strike. An entry bears its upstream's mark, its path's and one for each tag. */
final class Marks {
    private Marks() {}

    static String all(String upstream) {
        return Digest.of(upstream);
    }

    /** Covers every spelling of the path, with any query, for every caller. */
    static String path(String upstream, String target) {
        int query = target.indexOf('?');
        return Digest.of(upstream, "path", Paths.canonical(query < 0 ? target : target.substring(0, query)));
    }

    static String tag(String upstream, String tag) {
        return Digest.of(upstream, "tag", tag);
    }

    /** The tags that an answer gives itself. */
    static List<String> tagsOf(MultiMap headers) {
        Stream<String> keys =
                headers.getAll("Surrogate-Key").stream().flatMap(line -> Arrays.stream(line.split("\\s+")));
        return Stream.concat(keys, Fields.members(headers, "Cache-Tag").stream())
                .filter(tag -> !tag.isEmpty())
                // A header arrives as one character for each byte, while a purge names the tag as text.
                .map(tag -> new String(tag.getBytes(StandardCharsets.ISO_8859_1), StandardCharsets.UTF_8))
                .toList();
    }
}
