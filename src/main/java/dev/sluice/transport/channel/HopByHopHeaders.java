package dev.sluice.transport.channel;

import dev.sluice.core.HeaderNames;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.util.AsciiString;
import java.util.ArrayList;
import java.util.List;

/** The headers that concern one connection, and that neither side of the proxy passes on. */
public final class HopByHopHeaders {
    private static final List<AsciiString> HOP_BY_HOP =
            HeaderNames.HOP_BY_HOP.stream().map(AsciiString::cached).toList();
    private static final String SLUICE_PREFIX = "sluice-";

    private HopByHopHeaders() {}

    /** Removes the hop-by-hop headers, those that {@code Connection} names, and Sluice's own. */
    public static void strip(HttpHeaders headers) {
        List<CharSequence> stripped = new ArrayList<>();
        for (var all = headers.iteratorCharSequence(); all.hasNext(); ) {
            var header = all.next();
            if (!isStripped(header.getKey())) {
                continue;
            }
            stripped.add(header.getKey());
            if (HttpHeaderNames.CONNECTION.contentEqualsIgnoreCase(header.getKey())
                    && !HttpHeaderValues.KEEP_ALIVE.contentEqualsIgnoreCase(header.getValue())) {
                for (String named : header.getValue().toString().split(",", -1)) {
                    stripped.add(named.strip());
                }
            }
        }
        stripped.forEach(headers::remove);
    }

    /**
     * Whether the body has no transfer coding, or only {@code chunked} and no length. Anything else could be read in
     * two ways.
     */
    public static boolean hasUnambiguousFraming(HttpHeaders headers) {
        List<String> codings = headers.getAll(HttpHeaderNames.TRANSFER_ENCODING);
        return codings.isEmpty()
                || (codings.size() == 1
                        && HttpHeaderValues.CHUNKED.contentEqualsIgnoreCase(codings.get(0))
                        && !headers.contains(HttpHeaderNames.CONTENT_LENGTH));
    }

    private static boolean isStripped(CharSequence name) {
        for (int i = 0; i < HOP_BY_HOP.size(); i++) {
            if (HOP_BY_HOP.get(i).length() == name.length() && HOP_BY_HOP.get(i).contentEqualsIgnoreCase(name)) {
                return true;
            }
        }
        return name.length() >= SLUICE_PREFIX.length()
                && name.charAt(SLUICE_PREFIX.length() - 1) == '-'
                && AsciiString.regionMatches(name, true, 0, SLUICE_PREFIX, 0, SLUICE_PREFIX.length());
    }
}
