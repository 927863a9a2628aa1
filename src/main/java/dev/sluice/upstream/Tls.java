package dev.sluice.upstream;

import dev.sluice.policy.Endpoint;
import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;

/** How Sluice speaks TLS to a partner. The host name is always verified, and HTTP/2 is offered. */
final class Tls {
    private Tls() {}

    /** Reads trust stores, so it runs off the event loops. */
    static SslContext context(Vertx vertx, Endpoint.Tls files) throws Exception {
        SslContextBuilder builder = SslContextBuilder.forClient()
                .sslProvider(SslProvider.JDK)
                .endpointIdentificationAlgorithm("HTTPS")
                .applicationProtocolConfig(new ApplicationProtocolConfig(
                        ApplicationProtocolConfig.Protocol.ALPN,
                        ApplicationProtocolConfig.SelectorFailureBehavior.NO_ADVERTISE,
                        ApplicationProtocolConfig.SelectedListenerFailureBehavior.ACCEPT,
                        ApplicationProtocolNames.HTTP_2,
                        ApplicationProtocolNames.HTTP_1_1));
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
        return builder.build();
    }
}
