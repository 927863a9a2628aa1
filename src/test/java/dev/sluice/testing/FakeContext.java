package dev.sluice.testing;

import dev.sluice.core.Loop;
import io.vertx.core.Context;
import io.vertx.core.Handler;
import java.lang.reflect.Proxy;

/** A call's context whose tasks run on a {@link FakeLoop}. It can do nothing else. */
public final class FakeContext {
    private FakeContext() {}

    public static Context on(Loop loop) {
        return (Context) Proxy.newProxyInstance(
                Context.class.getClassLoader(), new Class<?>[] {Context.class}, (self, method, arguments) -> {
                    if (!method.getName().equals("runOnContext")) {
                        throw new UnsupportedOperationException(method.getName());
                    }
                    loop.execute(() -> ((Handler<?>) arguments[0]).handle(null));
                    return null;
                });
    }
}
