package dev.sluice.testing;

import io.vertx.core.Future;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.NetServer;
import io.vertx.core.net.NetSocket;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A TCP relay to a loopback port, which can hold either direction's bytes and let them through later. */
public final class Relay implements AutoCloseable {
    private final int port = Ports.free();
    private final NetClient client = Loops.VERTX.createNetClient();
    private final NetServer server;
    private final Direction requests = new Direction();
    private final Direction replies = new Direction();

    public Relay(int target) {
        this(target, 0);
    }

    /** Each connection takes at least {@code connectMillis} to carry its first byte. */
    public Relay(int target, long connectMillis) {
        server = Await.result(Loops.VERTX
                .createNetServer()
                .connectHandler(near -> {
                    near.pause();
                    (connectMillis == 0 ? Future.<Void>succeededFuture() : Loops.VERTX.timer(connectMillis))
                            .compose(waited -> client.connect(target, "127.0.0.1"))
                            .onFailure(ignored -> near.close())
                            .onSuccess(far -> {
                                requests.carry(near, far);
                                replies.carry(far, near);
                                near.resume();
                            });
                })
                .listen(port, "127.0.0.1"));
    }

    public int port() {
        return port;
    }

    public void holdRequests() {
        requests.hold();
    }

    public void holdReplies() {
        replies.hold();
    }

    public void hold() {
        holdRequests();
        holdReplies();
    }

    /** Delivers what was held, but for connections that have closed since, and holds no more. */
    public void release() {
        requests.release();
        replies.release();
    }

    /** Closes every open connection; new ones are still accepted. */
    public void sever() {
        requests.sources.forEach(NetSocket::close);
    }

    @Override
    public void close() {
        Await.result(server.close());
        Await.result(client.close());
    }

    private static final class Direction {
        private final Set<NetSocket> sources = ConcurrentHashMap.newKeySet();
        private final List<Runnable> held = new ArrayList<>();
        private boolean holding;

        void carry(NetSocket from, NetSocket to) {
            sources.add(from);
            from.handler(bytes -> pass(() -> to.write(bytes)))
                    .exceptionHandler(ignored -> {})
                    .closeHandler(ignored -> {
                        sources.remove(from);
                        to.close();
                    });
        }

        synchronized void pass(Runnable write) {
            if (holding) {
                held.add(write);
            } else {
                write.run();
            }
        }

        synchronized void hold() {
            holding = true;
        }

        synchronized void release() {
            holding = false;
            held.forEach(Runnable::run);
            held.clear();
        }
    }
}
