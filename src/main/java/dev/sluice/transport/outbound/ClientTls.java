package dev.sluice.transport.outbound;

import dev.sluice.policy.model.Endpoint;
import dev.sluice.policy.syntax.HostAndPort;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslProvider;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;

/** How Sluice speaks TLS to one partner. The host name is always verified. */
final class ClientTls {
    private static final String[] HTTP2_OR_HTTP1 = {ApplicationProtocolNames.HTTP_2, ApplicationProtocolNames.HTTP_1_1};
    private static final String[] HTTP1 = {ApplicationProtocolNames.HTTP_1_1};
    private static final Integer DNS_NAME = 2;

    private final SslContext context;
    private final HostAndPort partner;

    /** Reads trust stores, so it runs off the event loops. */
    ClientTls(Vertx vertx, Endpoint.Tls files, HostAndPort partner) throws Exception {
        this.partner = partner;
        SslContextBuilder builder = SslContextBuilder.forClient()
                .sslProvider(SslProvider.JDK)
                .endpointIdentificationAlgorithm(jdkVerifiesHost() ? "HTTPS" : null);
        if (files.ca() != null) {
            builder.trustManager(new PemTrustOptions()
                    .addCertValue(Buffer.buffer(files.ca()))
                    .getTrustManagerFactory(vertx));
        }
        if (files.cert() != null && files.key() != null) {
            builder.keyManager(new PemKeyCertOptions()
                    .setCertValue(Buffer.buffer(files.cert()))
                    .setKeyValue(Buffer.buffer(files.key().reveal()))
                    .getKeyManagerFactory(vertx));
        }
        context = builder.build();
    }

    /** Adds TLS to {@code channel}, and gives whether the partner chose HTTP/2. The caller bounds the wait. */
    Future<Boolean> handshake(Channel channel, boolean offerHttp2) {
        SslHandler ssl = context.newHandler(channel.alloc(), partner.host(), partner.port());
        ssl.setHandshakeTimeoutMillis(0);
        SSLParameters parameters = ssl.engine().getSSLParameters();
        parameters.setApplicationProtocols(offerHttp2 ? HTTP2_OR_HTTP1 : HTTP1);
        ssl.engine().setSSLParameters(parameters);

        Promise<Void> finished = Promise.promise();
        var errors = new ChannelInboundHandlerAdapter() {
            @Override
            public void exceptionCaught(ChannelHandlerContext ignored, Throwable cause) {
                finished.tryFail(cause);
            }
        };
        channel.pipeline().addLast(ssl, errors);
        ssl.handshakeFuture().addListener(done -> {
            if (!done.isSuccess()) {
                finished.tryFail(done.cause());
            } else if (jdkVerifiesHost() || namesHost(ssl.engine().getSession())) {
                channel.pipeline().remove(errors);
                finished.tryComplete();
            } else {
                finished.tryFail(new SSLPeerUnverifiedException(
                        "No subject alternative DNS name matching " + partner.host() + " found."));
            }
        });
        return finished.future()
                .map(ignored ->
                        ApplicationProtocolNames.HTTP_2.equals(ssl.engine().getApplicationProtocol()));
    }

    /** The JDK rejects every host name that has an underscore, so {@link #namesHost} verifies those. */
    private boolean jdkVerifiesHost() {
        return !partner.host().contains("_");
    }

    private boolean namesHost(SSLSession session) {
        String host = partner.canonicalHost();
        // A wildcard stands for the first label, and only under a name of at least two more.
        String wildcard = host.indexOf('.') == host.lastIndexOf('.') ? host : "*" + host.substring(host.indexOf('.'));
        try {
            var names = ((X509Certificate) session.getPeerCertificates()[0]).getSubjectAlternativeNames();
            return names != null
                    && names.stream()
                            .filter(name -> DNS_NAME.equals(name.get(0)))
                            .map(name -> (String) name.get(1))
                            .anyMatch(name -> name.equalsIgnoreCase(host) || name.equalsIgnoreCase(wildcard));
        } catch (SSLPeerUnverifiedException | CertificateParsingException unreadable) {
            return false;
        }
    }
}
