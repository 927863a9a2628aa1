package dev.sluice.usage;

import dev.sluice.call.Call;
import dev.sluice.call.Message;
import dev.sluice.call.Permit;
import dev.sluice.call.Presence;
import dev.sluice.call.Priority;
import dev.sluice.call.Trace;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import java.util.Map;
import java.util.stream.IntStream;

/** Ended calls, as an observer gets them. */
final class Calls {
    private Calls() {}

    static Call call(String caller, int writes) {
        return call(caller, writes, false);
    }

    static Call call(String caller, int writes, boolean refresh) {
        Message message =
                new Message(HttpMethod.GET, "/", MultiMap.caseInsensitiveMultiMap(), Buffer.buffer(), caller, Map.of());
        Trace trace = new Trace();
        IntStream.range(0, writes).forEach(write -> trace.writing());
        return new Call("id", message, null, Priority.NORMAL, 0, new Presence(), Permit.FREE, refresh, trace);
    }

    static Call cached(String result, String key) {
        Call call = call(null, result.equals("miss") ? 1 : 0);
        call.trace().cached(result, key);
        return call;
    }
}
