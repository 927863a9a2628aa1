package dev.sluice.testing;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.Locale;

/** A connection on which a test writes and reads the bytes itself, one character for each. */
public final class RawCaller implements AutoCloseable {
    private final Socket socket;
    private final InputStream in;

    public RawCaller(int port) throws IOException {
        this(new Socket(InetAddress.getLoopbackAddress(), port));
    }

    /** On a socket that is already connected, such as one that a server has accepted. */
    public RawCaller(Socket socket) throws IOException {
        this.socket = socket;
        this.in = new BufferedInputStream(socket.getInputStream());
        socket.setSoTimeout(60_000);
        socket.setTcpNoDelay(true);
    }

    /** Writes {@code text}, with each line's end as CRLF. */
    public RawCaller write(String text) throws IOException {
        socket.getOutputStream().write(text.replace("\n", "\r\n").getBytes(StandardCharsets.ISO_8859_1));
        return this;
    }

    /** Reads up to and including {@code end}, or to the end of the stream. Each CRLF is given as a newline. */
    public String readTo(String end) throws IOException {
        String wanted = end.replace("\n", "\r\n");
        StringBuilder text = new StringBuilder();
        while (text.indexOf(wanted, text.length() - wanted.length()) < 0) {
            int next = in.read();
            if (next < 0) {
                break;
            }
            text.append((char) next);
        }
        return text.toString().replace("\r\n", "\n");
    }

    /** Reads a head, and as much of a body as its {@code Content-Length} says. */
    public String read() throws IOException {
        String head = readTo("\n\n");
        int length = head.lines()
                .filter(line -> line.toLowerCase(Locale.ROOT).startsWith("content-length:"))
                .mapToInt(line ->
                        Integer.parseInt(line.substring(line.indexOf(':') + 1).strip()))
                .sum();
        return head + new String(in.readNBytes(length), StandardCharsets.ISO_8859_1);
    }

    /** Reads until the other side closes. */
    public String rest() throws IOException {
        return new String(in.readAllBytes(), StandardCharsets.ISO_8859_1).replace("\r\n", "\n");
    }

    public void skip(long bytes) throws IOException {
        in.skipNBytes(bytes);
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
