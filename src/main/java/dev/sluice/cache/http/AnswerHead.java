package dev.sluice.cache.http;

import io.vertx.core.MultiMap;
import io.vertx.core.http.HttpHeaders;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An answer's status and headers, with what they mean to a cache worked out once, so that a hit parses nothing. */
public final class AnswerHead {
    private static final Set<String> NOT_STORED =
            Set.of("proxy-authenticate", "proxy-authentication-info", "proxy-authorization");

    public final int status;
    public final @Nullable String reason;

    private final CacheTerms terms;

    /** An entry belongs to routes with one {@code control-header}, so this is worked out once. Threads may race. */
    private @Nullable CacheTerms targetedTerms;
    /** The request headers that select it, in lower case and in order. */
    public final List<String> vary;

    public final boolean hasValidator;
    final boolean setsCookie;
    private final CharSequence[] fields;

    /** {@code headers} has a {@code Date}, unless the answer has no {@code Expires} either. */
    public AnswerHead(int status, @Nullable String reason, MultiMap headers) {
        this.status = status;
        this.reason = reason;
        this.terms = CacheTerms.of(headers);
        this.vary = vary(headers);
        this.hasValidator = headers.contains(CacheFields.ETAG) || headers.contains(CacheFields.LAST_MODIFIED);
        this.setsCookie = headers.contains("Set-Cookie");
        this.fields = headers.entries().stream()
                .filter(field -> !NOT_STORED.contains(field.getKey().toLowerCase(Locale.ROOT)))
                .flatMap(field -> Stream.of(
                        HttpHeaders.createOptimized(field.getKey()), HttpHeaders.createOptimized(field.getValue())))
                .toArray(CharSequence[]::new);
    }

    /** A copy, which the receiver may change. */
    public MultiMap headers() {
        MultiMap headers = MultiMap.caseInsensitiveMultiMap();
        for (int i = 0; i < fields.length; i += 2) {
            headers.add(fields[i], fields[i + 1]);
        }
        return headers;
    }

    /** Bytes of heap, counting the string that each field keeps once it has been asked for. */
    public int weight() {
        int bytes = 200;
        for (CharSequence field : fields) {
            bytes += 96 + 2 * field.length();
        }
        return bytes;
    }

    /** Those of the targeted field {@code controlHeader} if the answer has a valid one, otherwise the usual ones. */
    CacheTerms terms(@Nullable String controlHeader) {
        if (controlHeader == null) {
            return terms;
        }
        CacheTerms known = targetedTerms;
        if (known == null) {
            known = CacheTerms.ofTargeted(headers(), controlHeader).orElse(terms);
            targetedTerms = known;
        }
        return known;
    }

    // An origin that compresses and forgets to say Vary would send gzip to callers that cannot read it.
    private static List<String> vary(MultiMap headers) {
        Set<String> names = new TreeSet<>();
        CacheFields.members(headers, "Vary").forEach(name -> names.add(name.toLowerCase(Locale.ROOT)));
        if (headers.contains(CacheFields.CONTENT_ENCODING)) {
            names.add("accept-encoding");
        }
        return List.copyOf(names);
    }
}
