package dev.sluice.testing;

import io.vertx.core.buffer.Buffer;
import io.vertx.redis.client.Response;
import io.vertx.redis.client.ResponseType;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Iterator;
import java.util.stream.IntStream;
import org.luaj.vm2.LuaString;
import org.luaj.vm2.LuaValue;

/** A script's result as Redis would give it to a client. */
record LuaReply(ResponseType type, LuaValue value) implements Response {
    /** Null for nil and false. */
    static Response of(LuaValue value) {
        return switch (value.type()) {
            case LuaValue.TNUMBER -> new LuaReply(ResponseType.NUMBER, value);
            case LuaValue.TSTRING -> new LuaReply(ResponseType.BULK, value);
            case LuaValue.TTABLE ->
                value.get("ok").isnil()
                        ? new LuaReply(ResponseType.MULTI, value)
                        : new LuaReply(ResponseType.SIMPLE, value.get("ok"));
            default -> null;
        };
    }

    static byte[] bytesOf(LuaString text) {
        return Arrays.copyOfRange(text.m_bytes, text.m_offset, text.m_offset + text.m_length);
    }

    @Override
    public Number toNumber() {
        return value.checklong();
    }

    @Override
    public Long toLong() {
        return value.checklong();
    }

    @Override
    public Integer toInteger() {
        return value.checkint();
    }

    @Override
    public Buffer toBuffer() {
        return Buffer.buffer(bytesOf(value.checkstring()));
    }

    @Override
    public String toString(Charset charset) {
        return new String(bytesOf(value.checkstring()), charset);
    }

    @Override
    public String toString() {
        return value.istable() ? stream().toList().toString() : toString(StandardCharsets.UTF_8);
    }

    @Override
    public Response get(int index) {
        return of(value.get(index + 1));
    }

    @Override
    public int size() {
        return value.length();
    }

    @Override
    public Iterator<Response> iterator() {
        return IntStream.range(0, size()).mapToObj(this::get).iterator();
    }
}
