package dev.sluice.transport.outbound;

import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.ByteBuffer;

/** A DNS server on loopback that gives every name the same loopback addresses, for one second. */
final class NameServer implements AutoCloseable {
    private static final int HEADER = 12;
    private static final int TYPE_A = 1;

    private final DatagramSocket socket = new DatagramSocket(0, InetAddress.getLoopbackAddress());
    private volatile int[] hosts = {};

    NameServer() throws IOException {
        new Thread(this::serve).start();
    }

    /** Answers with {@code 127.0.0.N} for each of {@code next}; with none, the name does not exist. */
    void point(int... next) {
        hosts = next;
    }

    String address() {
        return "127.0.0.1:" + socket.getLocalPort();
    }

    @Override
    public void close() {
        socket.close();
    }

    private void serve() {
        try {
            while (!socket.isClosed()) {
                DatagramPacket packet = new DatagramPacket(new byte[512], 512);
                socket.receive(packet);
                packet.setLength(answer(ByteBuffer.wrap(packet.getData())));
                socket.send(packet);
            }
        } catch (IOException closed) {
            // The test is over.
        }
    }

    /** Turns a query into its answer in place, by RFC 1035, and gives the length. */
    private int answer(ByteBuffer message) {
        int end = HEADER;
        while (message.get(end) != 0) {
            end += message.get(end) + 1;
        }
        int[] found = message.getShort(end + 1) == TYPE_A ? hosts : new int[0];
        message.putShort(2, (short) (hosts.length == 0 ? 0x8183 : 0x8180))
                .putShort(6, (short) found.length)
                .putInt(8, 0);
        message.position(end + 5);
        for (int host : found) {
            message.putShort((short) (0xc000 | HEADER)).putShort((short) TYPE_A).putShort((short) 1);
            message.putInt(1).putShort((short) 4).putInt(0x7f000000 | host);
        }
        return message.position();
    }
}
