package dev.sluice.transport.inbound;

import dev.sluice.core.BufferBudget;
import dev.sluice.core.Message;
import dev.sluice.core.Priority;
import dev.sluice.core.Refusal;
import dev.sluice.policy.model.Policy;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import dev.sluice.runtime.RoutingTable;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpVersion;
import io.vertx.core.buffer.Buffer;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the proxy port makes of a request before any stage sees it, found by the classes that do so for a live call.
 *
 * @param refusal why it would be refused by then
 */
public record DryRun(
        @Nullable Upstream upstream,
        @Nullable Route route,
        Message message,
        Priority priority,
        long maxWaitMillis,
        boolean reserved,
        @Nullable Refusal refusal) {
    /**
     * The target and the headers hold one byte to a char, as on the wire.
     *
     * @throws IllegalArgumentException if the method or a header could not be sent at all
     */
    public static DryRun of(
            Policy policy, String method, String target, List<Map.Entry<String, String>> headers, Buffer body) {
        HttpRequest head = new DefaultHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.valueOf(method), "/").setUri(target);
        headers.forEach(header -> head.headers().add(header.getKey(), header.getValue()));
        if (!head.headers().contains(HttpHeaderNames.HOST)) {
            head.headers().set(HttpHeaderNames.HOST, "127.0.0.1");
        }
        Refusal invalid = RequestValidator.validate(head);
        RoutedRequest request = new RoutedRequest(RoutingTable.withoutPipelines(policy), head, null);
        Upstream upstream = request.upstream();
        Refusal refusal = invalid != null ? invalid : request.refusal();
        if (refusal == null && upstream != null) {
            refusal =
                    new RequestBodyBuffer(new BufferBudget(Long.MAX_VALUE), upstream.maxBody()).announce(body.length());
        }
        return new DryRun(
                upstream,
                request.route(),
                request.message(body),
                request.priority(),
                request.maxWaitMillis(),
                request.isReserved(),
                refusal);
    }
}
