package dev.sluice.testing;

import dev.sluice.redis.LuaScript;
import dev.sluice.redis.RedisLink;
import io.vertx.core.Future;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/** Runs the real scripts on a real Redis, but tells them the time. */
public record ClockedLink(TestLinks links, LongSupplier clock) implements RedisLink {
    /** A time so far ahead that no key expires during a test: 2100-01-01. */
    public static final long START = 4_102_444_800_000L;

    private static final Map<LuaScript, LuaScript> CLOCKED = new ConcurrentHashMap<>();

    @Override
    public Future<Response> eval(LuaScript script, List<String> keys, List<?> arguments) {
        LuaScript clocked = CLOCKED.computeIfAbsent(
                script,
                real -> LuaScript.of(real.source().replace("redis.call('TIME')", "{0, table.remove(ARGV) * 1000}")));
        List<Object> withTime = new ArrayList<>(arguments);
        withTime.add(clock.getAsLong());
        return links.coordinator().submit(() -> links.state().eval(clocked, keys, withTime));
    }

    @Override
    public Future<Response> send(Request request) {
        return links.coordinator().submit(() -> links.state().send(request));
    }

    @Override
    public boolean available() {
        return links.state().available();
    }

    @Override
    public long generation() {
        return 0;
    }

    @Override
    public long deadlineMillis() {
        return links.state().deadlineMillis();
    }

    @Override
    public void subscribe(String channel, Consumer<String> listener) {
        links.state().subscribe(channel, listener);
    }
}
