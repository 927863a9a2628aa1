package dev.sluice.cache;

import dev.sluice.cache.purge.PurgeRequest;
import dev.sluice.core.Answer;
import dev.sluice.core.Body;
import dev.sluice.core.Message;
import dev.sluice.core.PolicyChange;
import dev.sluice.core.Priority;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.encryption.Encryption;
import dev.sluice.pipeline.Call;
import dev.sluice.pipeline.CallTrace;
import dev.sluice.pipeline.CallerPresence;
import dev.sluice.pipeline.Stage;
import dev.sluice.policy.model.Policy;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.parse.PolicyReader;
import dev.sluice.policy.route.RouteTable;
import dev.sluice.redis.RedisLink;
import dev.sluice.redis.RedisLinks;
import dev.sluice.testing.FakeContext;
import dev.sluice.testing.FakeLoop;
import dev.sluice.testing.FixedFleet;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** The cache layer in single-node mode, between a test and a scripted origin, on a clock that the test moves. */
public final class CacheRig {
    /** A call that reached the origin. */
    public record Sent(Call call, long at, Promise<Answer> answer) {
        String header(String name) {
            return call.message().headers().get(name);
        }

        public void reply(int status, String body, String... headers) {
            call.trace().writing(at);
            answer.complete(new Answer(status, null, CacheRig.headers(headers), Body.of(Buffer.buffer(body))));
        }
    }

    /** What a caller has got so far. */
    record Received(Future<Answer> answer) {
        boolean waits() {
            return !answer.isComplete();
        }

        int status() {
            return answer.failed()
                    ? ((Refusal) answer.cause()).problem().status()
                    : answer.result().status();
        }

        String text() {
            return answer.failed()
                    ? ((Refusal) answer.cause()).problem().code()
                    : answer.result().body().whole().toString();
        }

        String header(String name) {
            return answer.result().headers().get(name);
        }

        String cacheStatus() {
            return header("Cache-Status");
        }
    }

    final FakeLoop loop = new FakeLoop();
    final MeterRegistry meters = new SimpleMeterRegistry();
    public final List<Sent> sent = new ArrayList<>();
    final List<Call> reported = new ArrayList<>();
    public final CacheStorage storage;
    public final UpstreamCache caches;
    String caller;
    Priority priority = Priority.NORMAL;

    private final Context context = FakeContext.on(loop);
    private final Map<String, Stage> stages = new HashMap<>();
    private RouteTable table;
    private Consumer<Sent> script = call -> call.reply(200, "v" + sent.size());

    /** {@code upstream} is the rest of the upstream {@code shop}, after its {@code url}. */
    public CacheRig(String upstream, String l1Size) {
        storage = new CacheStorage(
                loop,
                new NoLinks(),
                new FixedFleet(1),
                new Encryption(loop, meters, ""),
                (kind, name, text) -> {},
                meters,
                List.of((name, route, call, status, refusal, nanos) -> reported.add(call)),
                l1Size);
        caches = new UpstreamCache("shop", storage);
        load(upstream);
    }

    CacheRig(String upstream) {
        this(upstream, "64MiB");
    }

    /** One route for all paths, with these keys under {@code cache}, or none for {@code on}. */
    static CacheRig caching(String keys) {
        return new CacheRig(route(keys));
    }

    public static String route(String keys) {
        return "routes: [{match: GET /**, cache: " + (keys.isEmpty() ? "on" : "{" + keys + "}") + "}]";
    }

    public static MultiMap headers(String... lines) {
        MultiMap headers = MultiMap.caseInsensitiveMultiMap();
        for (String line : lines) {
            headers.add(
                    line.substring(0, line.indexOf(':')),
                    line.substring(line.indexOf(':') + 1).strip());
        }
        return headers;
    }

    void load(String upstream) {
        Policy policy = PolicyReader.parse("upstreams:\n  shop:\n    url: http://shop.test/api\n" + upstream.indent(4));
        Upstream shop = policy.upstreams().get("shop");
        PolicyChange change = new PolicyChange();
        var cached = caches.prepare(shop, change);
        table = new RouteTable(shop);
        shop.allRoutes().forEach(route -> stages.put(route.name(), cached.apply(route, this::origin)));
        change.commit();
    }

    /** The origin answers at once, with the body {@code v1} for its first call, {@code v2} for its second… */
    CacheRig answers(int status, String... headers) {
        return script(call -> call.reply(status, status == 304 || status == 204 ? "" : "v" + sent.size(), headers));
    }

    CacheRig refuses(Problem problem) {
        return script(call -> call.answer().fail(new Refusal(problem, "Refused.")));
    }

    /** The origin leaves each call to the test. */
    CacheRig holds() {
        return script(call -> {});
    }

    public CacheRig script(Consumer<Sent> next) {
        script = next;
        return this;
    }

    Sent last() {
        return sent.get(sent.size() - 1);
    }

    public Received get(String target, String... headers) {
        return call("GET", target, headers);
    }

    Received call(String method, String target, String... headers) {
        HttpMethod verb = HttpMethod.valueOf(method);
        RouteTable.Found found = table.find(verb, target.split("\\?", 2)[0]);
        Message message = new Message(verb, target, headers(headers), Buffer.buffer(), caller, found.variables());
        long waitUntil = loop.millis() + found.route().maxWait().toMillis();
        Call call = new Call(
                "id", message, context, priority, waitUntil, new CallerPresence(), List.of(), false, new CallTrace());
        Promise<Answer> answer = Promise.promise();
        stages.get(found.route().name()).call(call).subscribe().with(answer::complete, answer::fail);
        loop.advance(0);
        return new Received(answer.future());
    }

    void purge(PurgeRequest purge) {
        caches.purge(purge, context, (kind, upstream, text) -> {});
    }

    void pass(long millis) {
        loop.advance(millis);
    }

    private Uni<Answer> origin(Call call) {
        Sent one = new Sent(call, loop.millis(), Promise.promise());
        sent.add(one);

        script.accept(one);
        return Uni.createFrom().emitter(stage -> one.answer().future().onComplete(stage::complete, stage::fail));
    }

    private static final class NoLinks implements RedisLinks {
        @Override
        public RedisLink state() {
            return null;
        }

        @Override
        public RedisLink cache() {
            return null;
        }

        @Override
        public Future<Void> tried() {
            return Future.succeededFuture();
        }
    }
}
