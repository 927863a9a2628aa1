package dev.sluice.transport.outbound;

import dev.sluice.core.Clock;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.policy.model.Endpoint;
import dev.sluice.policy.model.OutboundProxy;
import dev.sluice.policy.syntax.HostAndPort;
import dev.sluice.status.ConnectionStatus;
import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import java.time.Instant;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Opens connections to one partner, and remembers what they showed about it. All event loops share it. */
final class PartnerConnector {
    private final Vertx vertx;
    private final ConnectSettings settings;
    private final IdleTimeoutEstimate idleTimeout = new IdleTimeoutEstimate(Clock.SYSTEM::millis);
    private final @Nullable Future<ClientTls> tls;
    private volatile boolean offersHttp2;
    private volatile @Nullable Boolean choseHttp2;

    /** All that a connection depends on. Injected headers are no part of it, so their rotation keeps connections. */
    record ConnectSettings(
            HostAndPort partner,
            Endpoint.@Nullable Tls tls,
            @Nullable OutboundProxy proxy,
            boolean offersHttp2,
            int timeoutMillis) {
        static ConnectSettings of(Endpoint endpoint) {
            return new ConnectSettings(
                    HostAndPort.of(endpoint.url()),
                    "https".equalsIgnoreCase(endpoint.url().getScheme()) ? endpoint.tls() : null,
                    endpoint.proxy(),
                    endpoint.offersHttp2(),
                    (int) endpoint.connectTimeout().toMillis());
        }
    }

    PartnerConnector(Vertx vertx, ConnectSettings settings) {
        this.vertx = vertx;
        this.settings = settings;
        this.offersHttp2 = settings.offersHttp2();
        Endpoint.Tls files = settings.tls();
        this.tls = files == null
                ? null
                : vertx.executeBlocking(() -> new ClientTls(vertx, files, settings.partner()), false);
    }

    ConnectSettings settings() {
        return settings;
    }

    IdleTimeoutEstimate idleTimeout() {
        return idleTimeout;
    }

    boolean offersHttp2() {
        return offersHttp2;
    }

    /** Whether the partner chose HTTP/2 on the latest connection. */
    boolean usesHttp2() {
        return offersHttp2 && Boolean.TRUE.equals(choseHttp2);
    }

    ConnectionStatus status() {
        Instant expires = certificateExpires();
        return new ConnectionStatus(
                choseHttp2 == null ? null : usesHttp2() ? "HTTP/2" : "HTTP/1.1",
                idleTimeout.millis(),
                settings.proxy() == null ? null : settings.proxy().address().toString(),
                expires == null ? null : expires.toString());
    }

    /** The partner said {@code HTTP_1_1_REQUIRED}. That holds until a reload changes the connect settings. */
    void stopOfferingHttp2() {
        offersHttp2 = false;
    }

    /**
     * Adds a likely cause to the description of a failed new connection. Partners seldom say that they rejected a
     * certificate: many just close.
     */
    String withCertificateHint(String detail) {
        Instant expires = certificateExpires();
        return expires == null || expires.toEpochMilli() > Clock.SYSTEM.epochMillis()
                ? detail
                : detail + " The client certificate in the upstream's tls expired at " + expires + ".";
    }

    /**
     * Completes on {@code loop} within the connect timeout, which covers DNS, TCP, a proxy's tunnel, TLS and HTTP/2's
     * settings. Fails with a {@link Refusal}.
     */
    Future<PartnerConnection> connect(EventLoop loop, ConnectionPool pool) {
        Promise<PartnerConnection> setup = Promise.promise();
        OutboundProxy proxy = settings.proxy();
        var timer = loop.schedule(
                () -> setup.tryFail(new TimeoutException()), settings.timeoutMillis(), TimeUnit.MILLISECONDS);
        Future<Channel> socket = new TcpConnector(vertx, loop, setup.future())
                .connect(proxy == null ? settings.partner() : proxy.address(), settings.timeoutMillis());
        Future<Channel> toPartner = proxy == null
                ? socket
                : socket.compose(channel -> ProxyTunnel.open(channel, proxy, settings.partner()));
        toPartner.compose(channel -> negotiate(channel, pool)).onComplete(setup::tryComplete, setup::tryFail);
        return setup.future()
                .onComplete(ignored -> timer.cancel(false))
                .recover(failure -> Future.failedFuture(unreachable(failure, toPartner.succeeded())));
    }

    private Future<PartnerConnection> negotiate(Channel channel, ConnectionPool pool) {
        if (tls == null) {
            choseHttp2 = false;
            return Future.succeededFuture(new Http1Connection(pool, channel));
        }
        Promise<ClientTls> loaded = Promise.promise();
        tls.onComplete(result -> channel.eventLoop().execute(() -> {
            if (result.succeeded()) {
                loaded.complete(result.result());
            } else {
                loaded.fail(new Refusal(Problem.UPSTREAM_UNREACHABLE, "The upstream's tls files cannot be used."));
            }
        }));
        return loaded.future()
                .compose(client -> client.handshake(channel, offersHttp2))
                .compose(http2 -> {
                    choseHttp2 = http2;
                    return http2
                            ? new Http2Connection(pool, channel).start()
                            : Future.succeededFuture(new Http1Connection(pool, channel));
                });
    }

    private @Nullable Instant certificateExpires() {
        return settings.tls() == null ? null : settings.tls().certExpires();
    }

    private Refusal unreachable(Throwable failure, boolean reachedPartner) {
        if (failure instanceof Refusal refusal) {
            return refusal;
        }
        return new Refusal(
                Problem.UPSTREAM_UNREACHABLE,
                reachedPartner
                        ? withCertificateHint(ConnectFailures.describe(failure, "partner"))
                        : ConnectFailures.describe(failure, settings.proxy() == null ? "partner" : "upstream's proxy"));
    }
}
