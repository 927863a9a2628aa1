package dev.sluice.limit;

import dev.sluice.call.Message;
import dev.sluice.policy.PolicyReader;
import dev.sluice.policy.Upstream;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import java.util.Map;

/** Policies and calls for the limiter's tests. */
final class Fixtures {
    static final long PERMIT_LIFE = 250;

    private Fixtures() {}

    /** An upstream with these lines. */
    static Upstream upstream(String lines) {
        return PolicyReader.parse("upstreams:\n  pg:\n    url: http://pg.test\n" + lines.indent(4))
                .upstreams()
                .get("pg");
    }

    /** A call from a merchant, or from none. */
    static Message message(String merchant) {
        MultiMap headers = MultiMap.caseInsensitiveMultiMap();
        if (merchant != null) {
            headers.add("Merchant-Id", merchant);
        }
        return new Message(HttpMethod.GET, "/", headers, Buffer.buffer(), null, Map.of());
    }
}
