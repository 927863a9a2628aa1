package dev.sluice.cluster.recovery;

import dev.sluice.cluster.roster.RedisRosterStore;
import dev.sluice.redis.LuaScript;
import dev.sluice.redis.RedisLink;
import dev.sluice.redis.RedisNotReady;
import io.vertx.core.Future;
import io.vertx.redis.client.Response;
import io.vertx.redis.client.ResponseType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Runs claims behind {@code seat-fence.lua}. */
public final class EpochFence {
    private static final LuaScript PRELUDE = LuaScript.load("seat-clock", "seat-fence");

    private final Map<String, LuaScript> fenced = new HashMap<>();

    /** Fails with {@link RedisNotReady} if the epoch has passed, the state is being put back, or the deadline has gone by. */
    public Future<Response> run(
            RedisLink link,
            String upstream,
            String epoch,
            long deadline,
            LuaScript script,
            List<String> keys,
            List<?> arguments) {
        List<String> allKeys = new ArrayList<>(List.of(RedisRosterStore.key(upstream)));
        allKeys.addAll(keys);
        List<Object> allArguments = new ArrayList<>(List.of(epoch, deadline));
        allArguments.addAll(arguments);
        LuaScript whole =
                fenced.computeIfAbsent(script.sha(), sha -> LuaScript.of(PRELUDE.source() + "\n" + script.source()));
        return link.eval(whole, allKeys, allArguments)
                .compose(response -> isRefusal(response)
                        ? Future.failedFuture(new RedisNotReady())
                        : Future.succeededFuture(response));
    }

    private static boolean isRefusal(@Nullable Response response) {
        return response != null
                && response.type() == ResponseType.SIMPLE
                && response.toString().equals("UNSETTLED");
    }
}
