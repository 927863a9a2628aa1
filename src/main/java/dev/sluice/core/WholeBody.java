package dev.sluice.core;

import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.streams.WriteStream;

record WholeBody(Buffer whole) implements Body {
    @Override
    public Future<Buffer> readAhead(int max) {
        return Future.succeededFuture(whole);
    }

    @Override
    public Future<Void> pipeTo(WriteStream<Buffer> sink) {
        return sink.write(whole);
    }

    @Override
    public void discard() {}

    @Override
    public Future<Void> ended() {
        return Future.succeededFuture();
    }
}
