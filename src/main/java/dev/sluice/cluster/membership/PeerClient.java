package dev.sluice.cluster.membership;

import dev.sluice.cluster.roster.ReplicaIdentity;
import dev.sluice.core.Digest;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.RequestOptions;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import org.jspecify.annotations.Nullable;

/** Asks other replicas over HTTP, which is rare: the client is made when first needed. */
@Singleton
final class PeerClient implements Peers {
    private static final int TIMEOUT = 1500;

    private final Vertx vertx;
    private @Nullable HttpClient client;

    @Inject
    PeerClient(Vertx vertx) {
        this.vertx = vertx;
    }

    @Override
    public Future<Boolean> hasRedis(ReplicaIdentity peer, String upstream) {
        if (peer.address().isEmpty()) {
            return Future.failedFuture("the seat has no address");
        }
        if (client == null) {
            client = vertx.createHttpClient(
                    new HttpClientOptions().setKeepAlive(false).setConnectTimeout(TIMEOUT));
        }
        var request = new RequestOptions()
                .setAbsoluteURI("http://" + peer.address() + "/q/peer/" + upstream)
                .setTimeout(TIMEOUT);
        // The answer is in headers, so that no body from whoever now has that address is ever held.
        return client.request(request).compose(sent -> sent.send()).compose(answer -> {
            boolean same = Digest.of(peer.id()).equals(answer.getHeader("Sluice-Replica"));
            return same
                    ? Future.succeededFuture(!"away".equals(answer.getHeader("Sluice-Redis")))
                    : Future.failedFuture("another replica answered");
        });
    }
}
