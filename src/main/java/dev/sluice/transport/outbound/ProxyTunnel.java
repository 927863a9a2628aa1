package dev.sluice.transport.outbound;

import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.policy.model.OutboundProxy;
import dev.sluice.policy.model.Secret;
import dev.sluice.policy.syntax.HostAndPort;
import dev.sluice.transport.netty.NettyBuffers;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpResponse;
import io.vertx.core.Future;
import io.vertx.core.Promise;

/**
 * Asks an HTTP proxy for a tunnel to the partner, and leaves the channel's pipeline as it was once the tunnel stands.
 */
final class ProxyTunnel extends SimpleChannelInboundHandler<HttpObject> {
    private final Promise<Channel> established = Promise.promise();
    private final Http1ClientCodec.ResponseDecoder decoder = new Http1ClientCodec.ResponseDecoder();
    private final OutboundProxy proxy;
    private int status;

    private ProxyTunnel(OutboundProxy proxy) {
        this.proxy = proxy;
    }

    /** @param channel connected to {@code proxy}; the caller closes it if this fails */
    static Future<Channel> open(Channel channel, OutboundProxy proxy, HostAndPort partner) {
        ProxyTunnel tunnel = new ProxyTunnel(proxy);
        tunnel.decoder.expectNoBody(true);
        channel.pipeline().addLast(tunnel.decoder, tunnel);
        Secret login = proxy.authorization();
        String request = "CONNECT " + partner + " HTTP/1.1\r\nHost: " + partner + "\r\n"
                + (login == null ? "" : "Proxy-Authorization: " + login.reveal() + "\r\n") + "\r\n";
        channel.writeAndFlush(ByteBufUtil.writeAscii(channel.alloc(), request))
                .addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
        return tunnel.established.future();
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, HttpObject part) {
        if (part.decoderResult().isFailure()) {
            fail("The upstream's proxy did not answer CONNECT in HTTP.");
        } else if (part instanceof HttpResponse head) {
            status = head.status().code();
            if (status >= 300) {
                fail(refusal());
            }
        } else if (status / 100 == 2 && !established.future().isComplete()) {
            context.pipeline().remove(decoder);
            context.pipeline().remove(this);
            established.complete(context.channel());
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext ignored) {
        fail("The upstream's proxy closed the connection without answering CONNECT.");
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        NettyBuffers.close(context.channel());
    }

    // The proxy's reason phrase and body are not passed on, since they may quote the password.
    private String refusal() {
        String answered = "The upstream's proxy answered CONNECT with " + status;
        // Some proxies, tinyproxy among them, answer a wrong password with 401.
        if (status == 407 || status == 401) {
            return answered
                    + (proxy.authorization() == null
                            ? ": it needs authentication, so put a user and password in its URL."
                            : ": it did not accept the user and password in its URL for authentication.");
        }
        return answered + (status >= 500 ? ": it could not reach the partner." : ": it does not allow this tunnel.");
    }

    private void fail(String detail) {
        established.tryFail(new Refusal(Problem.UPSTREAM_UNREACHABLE, detail));
    }
}
