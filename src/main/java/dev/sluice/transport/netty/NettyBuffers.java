package dev.sluice.transport.netty;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.buffer.impl.BufferImpl;
import org.jspecify.annotations.Nullable;

/** Moves bytes between Netty's buffers and Vert.x's without a second copy. */
public final class NettyBuffers {
    private NettyBuffers() {}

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
}
