package dev.sluice.cache;

import io.netty.util.AsciiString;
import io.vertx.core.MultiMap;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An answer's status and headers, with what they mean to a cache worked out once, so that a hit parses nothing. */
final class Head {
    private static final Set<String> NOT_STORED =
            Set.of("proxy-authenticate", "proxy-authentication-info", "proxy-authorization");

    final int status;
    final @Nullable String reason;
    final Directives directives;
    /** How long the answer says that it is fresh, or {@link Directives#ABSENT}. */
    final long lifetime;
    /** The request headers that select it, in lower case and in order. */
    final List<String> vary;

    final boolean hasValidator;
    final boolean setsCookie;
    private final AsciiString[] fields;

    /** {@code headers} has a {@code Date}, unless the answer has no {@code Expires} either. */
    Head(int status, @Nullable String reason, MultiMap headers) {
        this.status = status;
        this.reason = reason;
        this.directives = headers.contains(Fields.CACHE_CONTROL)
                ? Directives.parse(Fields.members(headers, Fields.CACHE_CONTROL))
                : Directives.NONE;
        this.lifetime = lifetime(directives, headers);
        this.vary = vary(headers);
        this.hasValidator = headers.contains(Fields.ETAG) || headers.contains(Fields.LAST_MODIFIED);
        this.setsCookie = headers.contains("Set-Cookie");
        this.fields = headers.entries().stream()
                .filter(field -> !NOT_STORED.contains(field.getKey().toLowerCase(Locale.ROOT)))
                .flatMap(field -> Stream.of(new AsciiString(field.getKey()), new AsciiString(field.getValue())))
                .toArray(AsciiString[]::new);
    }

    /** A copy, which the receiver may change. */
    MultiMap headers() {
        MultiMap headers = MultiMap.caseInsensitiveMultiMap();
        for (int i = 0; i < fields.length; i += 2) {
            headers.add(fields[i], fields[i + 1]);
        }
        return headers;
    }

    /** Bytes of heap, counting the string that each field keeps once it has been asked for. */
    int weight() {
        int bytes = 200;
        for (AsciiString field : fields) {
            bytes += 96 + 2 * field.length();
        }
        return bytes;
    }

    private static long lifetime(Directives directives, MultiMap headers) {
        if (directives.noCache()) {
            return 0;
        }
        if (directives.sharedMaxAge() != Directives.ABSENT) {
            return directives.sharedMaxAge();
        }
        if (directives.maxAge() != Directives.ABSENT || !headers.contains("Expires")) {
            return directives.maxAge();
        }
        long expires = Fields.date(headers.get("Expires"));
        long date = Fields.date(headers.get(Fields.DATE));
        return expires == Fields.NO_DATE || date == Fields.NO_DATE
                ? 0
                : Math.min(Fields.FOREVER, Math.max(0, expires - date));
    }

    // An origin that compresses and forgets to say Vary would send gzip to callers that cannot read it.
    private static List<String> vary(MultiMap headers) {
        Set<String> names = new TreeSet<>();
        Fields.members(headers, "Vary").forEach(name -> names.add(name.toLowerCase(Locale.ROOT)));
        if (headers.contains(Fields.CONTENT_ENCODING)) {
            names.add("accept-encoding");
        }
        return List.copyOf(names);
    }
}
