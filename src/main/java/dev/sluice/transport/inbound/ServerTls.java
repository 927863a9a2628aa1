package dev.sluice.transport.inbound;

import dev.sluice.core.PolicyChange;
import dev.sluice.policy.model.ServerCertificate;
import dev.sluice.status.ReplicaStatus;
import dev.sluice.status.ServerTlsStatus;
import dev.sluice.status.StatusReporter;
import dev.sluice.transport.channel.CertificateExpiry;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.ssl.SniHandler;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import io.netty.util.AsyncMapping;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.PemKeyCertOptions;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Objects;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * TLS with callers. Each handshake uses the certificate in force then, and open connections keep the one that they had.
 */
@Singleton
final class ServerTls implements StatusReporter {
    private static final int MAX_CLIENT_HELLO = 64 * 1024;
    private static final byte TLS_HANDSHAKE_RECORD = 22;

    private final Vertx vertx;
    private final ProxyState state;
    private final CertificateExpiry expiry;
    private @Nullable ServerCertificate certificate;
    private volatile @Nullable Future<SslContext> context;

    @Inject
    ServerTls(Vertx vertx, ProxyState state, MeterRegistry registry) {
        this.vertx = vertx;
        this.state = state;
        this.expiry = new CertificateExpiry(registry, null);
    }

    /** Called on the coordinator. The policy's reader has tried the files, so they can be loaded in the background. */
    void prepare(@Nullable ServerCertificate next, PolicyChange change) {
        if (Objects.equals(next, certificate)) {
            return;
        }
        change.onCommit(() -> {
            certificate = next;
            context = next == null ? null : vertx.executeBlocking(() -> load(next), false);
            expiry.update(next == null ? null : next.expires());
        });
    }

    @Override
    public void report(ReplicaStatus.Builder status) {
        if (certificate != null) {
            status.tls(new ServerTlsStatus(certificate.expires().toString()));
        }
        expiry.diagnose(status);
    }

    /** A handler that demands TLS, and replaces itself with an {@link SslHandler}. */
    ChannelHandler required() {
        // The server name is not used. This handler is Netty's way to wait for a context that may still be loading.
        AsyncMapping<String, SslContext> lookup = (name, promise) -> {
            Future<SslContext> current = context;
            if (current == null) {
                return promise.setFailure(new SSLException("the policy has no tls"));
            }
            current.onComplete(promise::trySuccess, promise::tryFailure);
            return promise;
        };
        return new SniHandler(lookup, MAX_CLIENT_HELLO, state.callerTimeoutMillis()) {
            // Netty's own gives the new handler a fixed name, which is taken if the tunnel was opened over TLS.
            @Override
            protected void replaceHandler(ChannelHandlerContext handler, String name, SslContext found) {
                handler.pipeline().replace(this, null, newSslHandler(found, handler.alloc()));
            }
        };
    }

    /** A handler for the inside of a tunnel, where some clients send plain HTTP for an {@code http} URL. */
    ChannelHandler optional() {
        return new ByteToMessageDecoder() {
            @Override
            protected void decode(ChannelHandlerContext handler, ByteBuf bytes, List<Object> ignored) {
                if (bytes.getByte(bytes.readerIndex()) == TLS_HANDSHAKE_RECORD) {
                    handler.pipeline().addAfter(handler.name(), null, required());
                }
                handler.pipeline().remove(this);
            }
        };
    }

    private SslContext load(ServerCertificate files) throws Exception {
        return SslContextBuilder.forServer(new PemKeyCertOptions()
                        .setCertValue(Buffer.buffer(files.cert()))
                        .setKeyValue(Buffer.buffer(files.key().reveal()))
                        .getKeyManagerFactory(vertx))
                .sslProvider(SslProvider.JDK)
                .build();
    }
}
