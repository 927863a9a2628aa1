package dev.sluice.seat;

import dev.sluice.redis.Link;
import dev.sluice.redis.Script;
import dev.sluice.redis.Unsettled;
import io.vertx.core.Future;
import io.vertx.redis.client.Response;
import io.vertx.redis.client.ResponseType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Runs claims behind {@code seat-fence.lua}. */
final class Fence {
    private static final Script PRELUDE = Script.load("seat-clock", "seat-fence");

    private final Map<String, Script> fenced = new HashMap<>();

    /** Fails with {@link Unsettled} if the epoch has passed, the state is being put back, or the deadline has gone by. */
    Future<Response> run(
            Link link,
            String upstream,
            String epoch,
            long deadline,
            Script script,
            List<String> keys,
            List<?> arguments) {
        List<String> allKeys = new ArrayList<>(List.of(RedisSeatStore.key(upstream)));
        allKeys.addAll(keys);
        List<Object> allArguments = new ArrayList<>(List.of(epoch, deadline));
        allArguments.addAll(arguments);
        Script whole =
                fenced.computeIfAbsent(script.sha(), sha -> Script.of(PRELUDE.source() + "\n" + script.source()));
        return link.eval(whole, allKeys, allArguments)
                .compose(response ->
                        isRefusal(response) ? Future.failedFuture(new Unsettled()) : Future.succeededFuture(response));
    }

    private static boolean isRefusal(@Nullable Response response) {
        return response != null
                && response.type() == ResponseType.SIMPLE
                && response.toString().equals("UNSETTLED");
    }
}
