package dev.sluice.telemetry.usage;

import dev.sluice.core.Message;
import dev.sluice.core.Priority;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.CallTrace;
import dev.sluice.pipeline.CallerPresence;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Ended calls, as an observer gets them. */
final class EndedCalls {
    private EndedCalls() {}

    static Call call(String caller, int writes) {
        return call(caller, writes, false);
    }

    static Call call(String caller, int writes, boolean refresh) {
        Message message =
                new Message(HttpMethod.GET, "/", MultiMap.caseInsensitiveMultiMap(), Buffer.buffer(), caller, Map.of());
        CallTrace trace = new CallTrace();
        IntStream.range(0, writes).forEach(write -> trace.writing(0));
        return new Call("id", message, null, Priority.NORMAL, 0, new CallerPresence(), List.of(), refresh, trace);
    }

    static Call cached(String result, String key) {
        Call call = call(null, result.equals("miss") ? 1 : 0);
        call.trace().cached(result, key);
        return call;
    }
}
