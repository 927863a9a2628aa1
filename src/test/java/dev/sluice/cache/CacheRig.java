package dev.sluice.cache;

import dev.sluice.call.Answer;
import dev.sluice.call.Body;
import dev.sluice.call.Call;
import dev.sluice.call.Message;
import dev.sluice.call.Permit;
import dev.sluice.call.Presence;
import dev.sluice.call.Priority;
import dev.sluice.call.Problem;
import dev.sluice.call.Refusal;
import dev.sluice.call.Stage;
import dev.sluice.call.Trace;
import dev.sluice.policy.Policy;
import dev.sluice.policy.PolicyReader;
import dev.sluice.policy.RouteTable;
import dev.sluice.policy.Upstream;
import dev.sluice.redis.Link;
import dev.sluice.redis.Links;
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
final class CacheRig {
    /** A call that reached the origin. */
    record Sent(Call call, Promise<Answer> answer) {
        String header(String name) {
            return call.message().headers().get(name);
        }

        void reply(int status, String body, String... headers) {
            call.trace().writing();
            answer.complete(new Answer(status, null, CacheRig.headers(headers), Body.of(Buffer.buffer(body))));
        }
    }

    /** What a caller has got so far. */
    record Got(Future<Answer> answer) {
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
    final List<Sent> sent = new ArrayList<>();
    final List<Call> reported = new ArrayList<>();
    final Caches caches;
    String caller;
    Priority priority = Priority.NORMAL;

    private final Context context = FakeContext.on(loop);
    private final Map<String, Stage> stages = new HashMap<>();
    private RouteTable table;
    private Consumer<Sent> script = call -> call.reply(200, "v" + sent.size());

    /** {@code upstream} is the rest of the upstream {@code shop}, after its {@code url}. */
    CacheRig(String upstream, String l1Size) {
        caches = new Caches(
                loop,
                new NoLinks(),
                new FixedFleet(1),
                (kind, name, text) -> {},
                meters,
                List.of((name, route, call, status, refusal, nanos) -> reported.add(call)),
                l1Size);
        load(upstream);
    }

    CacheRig(String upstream) {
        this(upstream, "64MiB");
    }

    /** One route for all paths, with these keys under {@code cache}, or none for {@code on}. */
    static CacheRig caching(String keys) {
        return new CacheRig(route(keys));
    }

    static String route(String keys) {
        return "routes: [{match: GET /**, cache: " + (keys.isEmpty() ? "on" : "{" + keys + "}") + "}]";
    }

    static MultiMap headers(String... lines) {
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
        caches.load(policy);
        table = new RouteTable(shop);
        shop.allRoutes().forEach(route -> stages.put(route.name(), caches.wrap(shop, route, this::origin)));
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

    CacheRig script(Consumer<Sent> next) {
        script = next;
        return this;
    }

    Sent last() {
        return sent.get(sent.size() - 1);
    }

    Got get(String target, String... headers) {
        return call("GET", target, headers);
    }

    Got call(String method, String target, String... headers) {
        HttpMethod verb = HttpMethod.valueOf(method);
        RouteTable.Found found = table.find(verb, target.split("\\?", 2)[0]);
        Message message = new Message(verb, target, headers(headers), Buffer.buffer(), caller, found.variables());
        long waitUntil = loop.millis() + found.route().maxWait().toMillis();
        Call call =
                new Call("id", message, context, priority, waitUntil, new Presence(), Permit.FREE, false, new Trace());
        Promise<Answer> answer = Promise.promise();
        stages.get(found.route().name()).call(call).subscribe().with(answer::complete, answer::fail);
        loop.advance(0);
        return new Got(answer.future());
    }

    void purge(Purge purge) {
        caches.purge("shop", purge, context);
    }

    void pass(long millis) {
        loop.advance(millis);
    }

    private Uni<Answer> origin(Call call) {
        Sent one = new Sent(call, Promise.promise());
        sent.add(one);
        call.permit().spend();
        script.accept(one);
        return Uni.createFrom().emitter(stage -> one.answer().future().onComplete(stage::complete, stage::fail));
    }

    private static final class NoLinks implements Links {
        @Override
        public Link state() {
            return null;
        }

        @Override
        public Link cache() {
            return null;
        }

        @Override
        public Future<Void> tried() {
            return Future.succeededFuture();
        }
    }
}
