package dev.sluice.cache.store;

import dev.sluice.cache.http.SelectingFields;
import dev.sluice.core.Digest;
import io.vertx.core.MultiMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Identifies an entry. L1 compares the parts themselves; only Redis needs the digest. */
public final class CacheKey {
    final String upstream;
    private final String scope;
    private final String target;
    private final String selectors;
    private final int hash;
    private @Nullable String digest;

    /**
     * Makes the key of a request.
     *
     * @param scope a digest of all in the policy that shapes the answer, the upstream included
     * @param selectors the caller, and the request headers that tell answers apart
     */
    public CacheKey(String upstream, String scope, String target, String selectors) {
        this.upstream = upstream;
        this.scope = scope;
        this.target = target;
        this.selectors = selectors;
        this.hash = (scope.hashCode() * 31 + target.hashCode()) * 31 + selectors.hashCode();
    }

    /** The key of the variant that {@code request} selects; this key if nothing varies. */
    public CacheKey varied(List<String> names, MultiMap request) {
        if (names.isEmpty()) {
            return this;
        }
        StringBuilder text = new StringBuilder(selectors);
        for (String name : names) {
            text.append("\r").append(name);
            if (request.contains(name)) {
                text.append(':').append(SelectingFields.normalized(request, name));
            }
        }
        return new CacheKey(upstream, scope, target, text.toString());
    }

    /** The tag that purges this entry by its path. */
    String pathTag() {
        return PurgeTags.path(upstream, target);
    }

    public String digest() {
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
        return other instanceof CacheKey key
                && target.equals(key.target)
                && selectors.equals(key.selectors)
                && scope.equals(key.scope);
    }

    @Override
    public int hashCode() {
        return hash;
    }
}
