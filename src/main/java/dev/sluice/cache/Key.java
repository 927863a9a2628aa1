package dev.sluice.cache;

import dev.sluice.call.Digest;
import io.vertx.core.MultiMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Names an entry. Within the process it is compared as it is; only the way to Redis needs its digest. */
final class Key {
    final String upstream;
    private final String scope;
    private final String target;
    private final String selectors;
    private final int hash;
    private @Nullable String digest;

    /**
     * Makes one.
     *
     * @param scope a digest of all in the policy that shapes the answer, the upstream included
     * @param selectors who asks, and the request headers that tell answers apart
     */
    Key(String upstream, String scope, String target, String selectors) {
        this.upstream = upstream;
        this.scope = scope;
        this.target = target;
        this.selectors = selectors;
        this.hash = (scope.hashCode() * 31 + target.hashCode()) * 31 + selectors.hashCode();
    }

    /** The key of the variant that {@code request} selects; this key if nothing varies. */
    Key varied(List<String> names, MultiMap request) {
        if (names.isEmpty()) {
            return this;
        }
        StringBuilder text = new StringBuilder(selectors);
        for (String name : names) {
            text.append("\r").append(name);
            if (request.contains(name)) {
                text.append(':').append(String.join(", ", request.getAll(name)));
            }
        }
        return new Key(upstream, scope, target, text.toString());
    }

    String digest() {
        String known = digest;
        if (known == null) {
            known = Digest.of(scope, target, selectors);
            digest = known;
        }
        return known;
    }

    int weight() {
        return 250 + target.length() + selectors.length();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Key key
                && target.equals(key.target)
                && selectors.equals(key.selectors)
                && scope.equals(key.scope);
    }

    @Override
    public int hashCode() {
        return hash;
    }
}
