package dev.sluice.telemetry.usage;

import io.vertx.core.buffer.Buffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A HyperLogLog in Redis's own format, so that {@code PFMERGE} takes it. Counting here rather than with
 * {@code PFADD} keeps memory and traffic at 12 KiB however many values come, and however long Redis is away. Any thread
 * may add.
 */
final class HyperLogLog {
    private static final int INDEX_BITS = 14;
    private static final int REGISTERS = 1 << INDEX_BITS;
    private static final int REGISTER_BITS = 6;
    private static final int HEADER_BYTES = 16;

    private volatile byte @Nullable [] registers;
    private int version;

    void add(String value) {
        long hash = hash(value);
        int index = (int) hash & (REGISTERS - 1);
        int rank = Long.numberOfTrailingZeros((hash >>> INDEX_BITS) | (1L << (Long.SIZE - INDEX_BITS))) + 1;
        // Registers only rise, so a stale read costs a needless lock and nothing else.
        byte[] seen = registers;
        if (seen == null || seen[index] < rank) {
            raise(index, (byte) rank);
        }
    }

    /** Rises with every change; 0 while it is empty. */
    synchronized int version() {
        return version;
    }

    synchronized long estimate() {
        if (registers == null) {
            return 0;
        }
        double sum = 0;
        int empty = 0;
        for (byte rank : registers) {
            sum += Math.scalb(1.0, -rank);
            empty += rank == 0 ? 1 : 0;
        }
        double raw = 0.7213 * REGISTERS * REGISTERS / sum;
        boolean few = raw < 3 * REGISTERS && empty > 0;
        return Math.round(few ? REGISTERS * Math.log((double) REGISTERS / empty) : raw);
    }

    /** Redis's dense encoding: a header, then the registers packed from the low bits up. */
    synchronized Buffer encode() {
        byte[] bytes = Arrays.copyOf(
                "HYLL".getBytes(StandardCharsets.US_ASCII), HEADER_BYTES + REGISTERS * REGISTER_BITS / Byte.SIZE);
        // The header's last bit says that it holds no cached count.
        bytes[HEADER_BYTES - 1] = (byte) 0x80;
        byte[] ranks = allocated();
        for (int from = 0, to = HEADER_BYTES; from < REGISTERS; from += 4, to += 3) {
            int four = ranks[from] | ranks[from + 1] << 6 | ranks[from + 2] << 12 | ranks[from + 3] << 18;
            bytes[to] = (byte) four;
            bytes[to + 1] = (byte) (four >> 8);
            bytes[to + 2] = (byte) (four >> 16);
        }
        return Buffer.buffer(bytes);
    }

    private synchronized void raise(int index, byte rank) {
        byte[] ranks = allocated();
        if (ranks[index] < rank) {
            ranks[index] = rank;
            version++;
        }
    }

    private byte[] allocated() {
        byte[] ranks = registers;
        if (ranks == null) {
            ranks = new byte[REGISTERS];
            registers = ranks;
        }
        return ranks;
    }

    // FNV-1a, then a finalizer to spread its weak low bits. Replicas of every version must agree on it.
    private static long hash(String value) {
        long hash = 0xcbf29ce484222325L;
        for (int i = 0; i < value.length(); i++) {
            hash = (hash ^ value.charAt(i)) * 0x100000001b3L;
        }
        hash = (hash ^ (hash >>> 33)) * 0xff51afd7ed558ccdL;
        hash = (hash ^ (hash >>> 33)) * 0xc4ceb9fe1a85ec53L;
        return hash ^ (hash >>> 33);
    }
}
