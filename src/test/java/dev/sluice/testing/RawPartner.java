package dev.sluice.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A partner that keeps each request's bytes, and can answer as no well-made server would. */
public final class RawPartner implements AutoCloseable {
    private final ServerSocket listener;
    private final Thread acceptor;
    private final List<String> requests = new CopyOnWriteArrayList<>();
    private volatile Script script = (request, line) -> line.write("HTTP/1.1 204 No Content\n\n");

    /** Runs on the connection's own thread, for each request. */
    public interface Script {
        void answer(String request, RawCaller line) throws IOException;
    }

    public RawPartner() {
        this("127.0.0.1", Ports.free());
    }

    public RawPartner(String loopbackAddress, int port) {
        try {
            listener = new ServerSocket(port, 100, InetAddress.getByName(loopbackAddress));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        acceptor = inBackground(this::accept);
    }

    public void answer(Script next) {
        requests.clear();
        script = next;
    }

    public void answer(String bytes) {
        answer((request, line) -> line.write(bytes));
    }

    public void answerAndClose(String bytes) {
        answer((request, line) -> line.write(bytes).close());
    }

    /** What has come since the script was last set. */
    public List<String> requests() {
        return requests;
    }

    public int port() {
        return listener.getLocalPort();
    }

    public String url() {
        return "http://127.0.0.1:" + port();
    }

    @Override
    public void close() throws IOException {
        listener.close();
        // The port goes on taking connections until the thread that waits in accept has woken.
        Await.until("the port is closed", () -> !acceptor.isAlive());
    }

    private void accept() {
        try {
            while (!listener.isClosed()) {
                Socket socket = listener.accept();
                inBackground(() -> serve(socket));
            }
        } catch (IOException closed) {
            // The test is over.
        }
    }

    private void serve(Socket socket) {
        try (RawCaller line = new RawCaller(socket)) {
            for (String request = line.read(); !request.isEmpty(); request = line.read()) {
                requests.add(request);
                script.answer(request, line);
            }
        } catch (IOException closed) {
            // The script or the gateway has closed the connection.
        }
    }

    private static Thread inBackground(Runnable work) {
        Thread thread = new Thread(work);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }
}
