package dev.sluice.ratelimit;

import dev.sluice.core.Message;
import dev.sluice.policy.model.Caller;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.parse.PolicyReader;
import dev.sluice.ratelimit.rules.LimitRules;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Policies and calls for the limiter's tests. */
public final class LimitFixtures {
    private static final long PERMIT_LIFE = 250;
    private static final List<Caller> CALLERS = List.of(new Caller("heavy", List.of(), Set.of("pg"), 3));

    private LimitFixtures() {}

    /** An upstream with these lines. */
    public static Upstream upstream(String lines) {
        return PolicyReader.parse("upstreams:\n  pg:\n    url: http://pg.test\n" + lines.indent(4))
                .upstreams()
                .get("pg");
    }

    /** The caller {@code heavy} has the weight 3. */
    public static LimitRules rules(Upstream upstream) {
        return new LimitRules(upstream, List.of(upstream), CALLERS, PERMIT_LIFE);
    }

    /** A call with this name, or with none, both as its caller and as its {@code Merchant-Id}. */
    public static Message message(String name) {
        MultiMap headers = MultiMap.caseInsensitiveMultiMap();
        if (name != null) {
            headers.add("Merchant-Id", name);
        }
        return new Message(HttpMethod.GET, "/", headers, Buffer.buffer(), name, Map.of());
    }
}
