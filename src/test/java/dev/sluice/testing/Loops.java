package dev.sluice.testing;

import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;

/** The one Vert.x that the tests' clients, partners and relays share. */
public final class Loops {
    public static final Vertx VERTX =
            Vertx.vertx(new VertxOptions().setEventLoopPoolSize(2).setUseDaemonThread(true));

    private Loops() {}
}
