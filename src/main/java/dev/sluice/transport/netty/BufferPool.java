package dev.sluice.transport.netty;

import io.netty.buffer.PooledByteBufAllocator;

/** Netty's pool of socket buffers. */
public final class BufferPool {
    private BufferPool() {}

    /**
     * Makes the pool grow by 512 KiB. Netty's own 4 MiB take long to clear at start-up, and Quarkus's 64 KiB would be
     * allocated anew for each large read. Netty reads the property once, so call this before Quarkus sets it.
     */
    public static void configure() {
        System.getProperties().putIfAbsent("io.netty.allocator.maxOrder", "6");
        PooledByteBufAllocator.defaultMaxOrder();
    }
}
