package dev.sluice.upstream;

import dev.sluice.call.HeaderNames;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.util.AsciiString;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.buffer.impl.BufferImpl;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What both sides of the proxy do to the bytes and headers that cross it. */
public final class Wire {
    private static final List<AsciiString> HOP_BY_HOP =
            HeaderNames.HOP_BY_HOP.stream().map(AsciiString::cached).toList();
    private static final String OURS = "sluice-";

    private Wire() {}

    /** Removes the headers that end here: hop-by-hop ones, those that {@code Connection} names, and Sluice's own. */
    public static void strip(HttpHeaders headers) {
        List<CharSequence> ending = new ArrayList<>();
        for (var all = headers.iteratorCharSequence(); all.hasNext(); ) {
            var header = all.next();
            if (!endsHere(header.getKey())) {
                continue;
            }
            ending.add(header.getKey());
            if (HttpHeaderNames.CONNECTION.contentEqualsIgnoreCase(header.getKey())
                    && !HttpHeaderValues.KEEP_ALIVE.contentEqualsIgnoreCase(header.getValue())) {
                for (String named : header.getValue().toString().split(",", -1)) {
                    ending.add(named.strip());
                }
            }
        }
        ending.forEach(headers::remove);
    }

    /** Whether the body is sent plainly or in plain chunks. Any other framing could be read in two ways. */
    public static boolean plainlyFramed(HttpHeaders headers) {
        List<String> codings = headers.getAll(HttpHeaderNames.TRANSFER_ENCODING);
        return codings.isEmpty()
                || (codings.size() == 1
                        && HttpHeaderValues.CHUNKED.contentEqualsIgnoreCase(codings.get(0))
                        && !headers.contains(HttpHeaderNames.CONTENT_LENGTH));
    }

    /** Copies {@code piece} to the end of {@code body}, which is made if it is null. */
    public static Buffer append(@Nullable Buffer body, ByteBuf piece) {
        Buffer grown = body == null ? Buffer.buffer(piece.readableBytes()) : body;
        ((BufferImpl) grown).byteBuf().writeBytes(piece, piece.readerIndex(), piece.readableBytes());
        return grown;
    }

    /** Makes room in {@code body} for {@code more} bytes. It doubles, but not past the {@code most} that can come. */
    public static void grow(Buffer body, int more, long most) {
        ByteBuf bytes = ((BufferImpl) body).byteBuf();
        if (bytes.writableBytes() < more) {
            bytes.capacity((int) Math.max(body.length() + more, Math.min(most, 2L * bytes.capacity())));
        }
    }

    /** A view for a channel to write and release, which leaves {@code body} as it is. */
    public static ByteBuf view(Buffer body) {
        return ((BufferImpl) body).getByteBuf();
    }

    /** Closes at once, dropping what is unwritten. Nothing is left to do about a close that fails. */
    public static void close(Channel channel) {
        var unused = channel.close();
    }

    private static boolean endsHere(CharSequence name) {
        for (int i = 0; i < HOP_BY_HOP.size(); i++) {
            if (HOP_BY_HOP.get(i).length() == name.length() && HOP_BY_HOP.get(i).contentEqualsIgnoreCase(name)) {
                return true;
            }
        }
        return name.length() >= OURS.length()
                && name.charAt(OURS.length() - 1) == '-'
                && AsciiString.regionMatches(name, true, 0, OURS, 0, OURS.length());
    }
}
