package dev.sluice.testing;

import dev.sluice.redis.LuaScript;
import dev.sluice.redis.RedisFull;
import dev.sluice.redis.RedisLink;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.luaj.vm2.Globals;
import org.luaj.vm2.LuaClosure;
import org.luaj.vm2.LuaError;
import org.luaj.vm2.LuaString;
import org.luaj.vm2.LuaTable;
import org.luaj.vm2.LuaValue;
import org.luaj.vm2.Prototype;
import org.luaj.vm2.Varargs;
import org.luaj.vm2.compiler.LuaC;
import org.luaj.vm2.lib.BaseLib;
import org.luaj.vm2.lib.MathLib;
import org.luaj.vm2.lib.PackageLib;
import org.luaj.vm2.lib.StringLib;
import org.luaj.vm2.lib.TableLib;
import org.luaj.vm2.lib.VarArgFunction;

/**
 * Runs Sluice's own Lua scripts on an {@link InMemoryKeyspace}, at once and on any clock. {@code InMemoryRedisTest} holds
 * it to a real Redis.
 */
public final class InMemoryRedis implements RedisLink {
    private static final Map<String, Prototype> COMPILED = new ConcurrentHashMap<>();
    private static final Set<String> GROWING = Set.of("SET", "HSET", "HINCRBY", "ZADD", "RPUSH");
    private static final Set<String> OTHER_WRITES = Set.of("DEL", "HDEL", "ZREM", "ZREMRANGEBYSCORE", "PEXPIRE");

    private final Globals globals = new Globals();
    private final InMemoryKeyspace keyspace;
    private final String runId;
    private final boolean allowsInfo;
    private Runnable beforeScript = () -> {};
    private long evictions;
    private boolean full;
    private boolean scriptHasWritten;

    public InMemoryRedis(InMemoryKeyspace keyspace, String runId, boolean allowsInfo) {
        this.keyspace = keyspace;
        this.runId = runId;
        this.allowsInfo = allowsInfo;
        Stream.of(new BaseLib(), new PackageLib(), new TableLib(), new StringLib(), new MathLib())
                .forEach(globals::load);
        globals.set("unpack", globals.get("table").get("unpack"));
        // LuaJ's own cuts whole numbers to 32 bits.
        globals.get("string")
                .set(
                        "format",
                        function(all ->
                                LuaValue.valueOf(String.format(Locale.ROOT, all.checkjstring(1), all.checklong(2)))));
        globals.set("struct", table(Map.of("unpack", function(InMemoryRedis::unpack))));
        globals.set(
                "redis",
                table(Map.of(
                        "call", function(this::call),
                        "pcall", function(this::call),
                        // Scripts hash only the address of a table, to tell one server process from the next.
                        "sha1hex", function(all -> LuaValue.valueOf(runId)),
                        "status_reply", function(all -> table(Map.of("ok", all.arg1()))))));
    }

    public InMemoryKeyspace keyspace() {
        return keyspace;
    }

    public void evict(String key) {
        keyspace.delete(key);
        evictions++;
    }

    /** A Redis that is short of memory evicts between any two scripts, however close together they are. */
    public void beforeEachScript(Runnable action) {
        beforeScript = action;
    }

    public void setFull(boolean reached) {
        full = reached;
    }

    @Override
    public Future<Response> eval(LuaScript script, List<String> keys, List<?> arguments) {
        beforeScript.run();
        globals.set("KEYS", strings(keys));
        globals.set("ARGV", strings(arguments));
        scriptHasWritten = false;
        try {
            Prototype compiled = COMPILED.computeIfAbsent(script.sha(), sha -> compile(script));
            return Future.succeededFuture(LuaReply.of(new LuaClosure(compiled, globals).call()));
        } catch (LuaError e) {
            if (e.getCause() instanceof RedisFull refused) {
                return Future.failedFuture(refused);
            }
            throw new AssertionError("A script failed: " + e.getMessage(), e);
        }
    }

    @Override
    public Future<Response> send(Request request) {
        // A request shows its words only in the wire format, where each follows a line with its length.
        List<String> lines = List.of(request.toString().split("\r\n", -1));
        List<String> words = IntStream.range(1, lines.size() / 2)
                .mapToObj(i -> lines.get(2 * i))
                .toList();
        return Future.succeededFuture(LuaReply.of(call(strings(words).unpack())));
    }

    @Override
    public boolean available() {
        return true;
    }

    @Override
    public long generation() {
        return 0;
    }

    @Override
    public long deadlineMillis() {
        return 0;
    }

    @Override
    public void subscribe(String channel, Consumer<String> listener) {
        throw new UnsupportedOperationException();
    }

    private LuaValue call(Varargs arguments) {
        String command = arguments.checkjstring(1).toUpperCase(Locale.ROOT);
        if (command.equals("INFO")) {
            boolean server = arguments.checkjstring(2).equals("server");
            return allowsInfo
                    ? LuaValue.valueOf(server ? "run_id:" + runId : "evicted_keys:" + evictions)
                    : new LuaTable();
        }
        if (full && !scriptHasWritten) {
            if (GROWING.contains(command)) {
                throw new RedisFull();
            }
            scriptHasWritten = OTHER_WRITES.contains(command);
        }
        return keyspace.run(command, arguments);
    }

    /** {@code struct.unpack}, for big-endian doubles and unsigned integers of four bytes. */
    private static Varargs unpack(Varargs arguments) {
        ByteBuffer bytes =
                ByteBuffer.wrap(LuaReply.bytesOf(arguments.checkstring(2))).position(arguments.optint(3, 1) - 1);
        return switch (arguments.checkjstring(1)) {
            case ">d" -> LuaValue.valueOf(bytes.getDouble());
            case ">I4" -> unsigned(bytes.getInt());
            case ">dI4" -> LuaValue.varargsOf(LuaValue.valueOf(bytes.getDouble()), unsigned(bytes.getInt()));
            default -> throw new UnsupportedOperationException(arguments.checkjstring(1));
        };
    }

    private static LuaValue unsigned(int bits) {
        return LuaValue.valueOf((double) Integer.toUnsignedLong(bits));
    }

    private static Prototype compile(LuaScript script) {
        try {
            return LuaC.instance.compile(
                    new ByteArrayInputStream(script.source().getBytes(StandardCharsets.UTF_8)), "script");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static LuaTable strings(List<?> values) {
        LuaValue[] strings = new LuaValue[values.size()];
        Arrays.setAll(
                strings,
                i -> LuaString.valueUsing(
                        values.get(i) instanceof Buffer bytes
                                ? bytes.getBytes()
                                : values.get(i).toString().getBytes(StandardCharsets.UTF_8)));
        return LuaValue.listOf(strings);
    }

    private static LuaTable table(Map<String, LuaValue> members) {
        LuaTable table = new LuaTable();
        members.forEach(table::set);
        return table;
    }

    private static LuaValue function(Function<Varargs, Varargs> body) {
        return new VarArgFunction() {
            @Override
            public Varargs invoke(Varargs arguments) {
                return body.apply(arguments);
            }
        };
    }
}
