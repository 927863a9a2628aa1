package dev.sluice.transport.netty;

import com.oracle.svm.core.annotate.Alias;
import com.oracle.svm.core.annotate.Substitute;
import com.oracle.svm.core.annotate.TargetClass;
import io.netty.resolver.AddressResolverGroup;
import io.vertx.core.Vertx;
import io.vertx.core.dns.AddressResolverOptions;
import io.vertx.core.impl.AddressResolver;
import io.vertx.core.impl.VertxInternal;
import io.vertx.core.impl.resolver.DnsResolverProvider;
import io.vertx.core.spi.resolver.ResolverProvider;
import java.net.InetSocketAddress;

/**
 * Keeps the asynchronous resolver in the native binary, where Quarkus would put the JDK's, which blocks event loops.
 */
@TargetClass(AddressResolver.class)
final class NativeResolver {
    @Alias
    Vertx vertx;

    @Alias
    ResolverProvider provider;

    @Alias
    AddressResolverGroup<InetSocketAddress> resolverGroup;

    @Substitute
    NativeResolver(Vertx vertx, AddressResolverOptions options) {
        this.vertx = vertx;
        provider = DnsResolverProvider.create((VertxInternal) vertx, options);
        resolverGroup = provider.resolver(options);
    }
}
