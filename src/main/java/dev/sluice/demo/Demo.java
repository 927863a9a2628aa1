package dev.sluice.demo;

import dev.sluice.call.Coordinator;
import dev.sluice.policy.Policies;
import dev.sluice.proxy.ProxyServer;
import dev.sluice.redis.Fleet;
import io.quarkus.runtime.Quarkus;
import io.quarkus.runtime.QuarkusApplication;
import io.quarkus.runtime.ShutdownDelayInitiatedEvent;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.eclipse.microprofile.config.Config;
import org.jspecify.annotations.Nullable;

/** Shows what Sluice is for: the same burst without it and with it. Runs on the main thread, once Sluice serves. */
@Singleton
public final class Demo implements QuarkusApplication {
    private static final int BURST = 150;
    private static final String CARD = "/v1/cards/424242";

    private final Vertx vertx;
    private final Coordinator coordinator;
    private final ProxyServer proxy;
    private final Fleet fleet;
    private final Policies policies;
    private final Config config;
    private volatile @Nullable Traffic traffic;

    @Inject
    Demo(Vertx vertx, Coordinator coordinator, ProxyServer proxy, Fleet fleet, Policies policies, Config config) {
        this.vertx = vertx;
        this.coordinator = coordinator;
        this.proxy = proxy;
        this.fleet = fleet;
        this.policies = policies;
        this.config = config;
    }

    @Override
    public int run(String... args) throws InterruptedException, URISyntaxException {
        InetSocketAddress bound = proxy.address();
        if (bound == null) {
            return 1;
        }
        if (!awaitSeat()) {
            System.err.println("sluice: Redis does not answer; the demo needs none, so unset QUARKUS_REDIS_HOSTS");
            return 1;
        }
        URI partner = Objects.requireNonNull(policies.current().upstreams().get(DemoPolicy.PG))
                .endpoint()
                .url();
        await(() -> new PracticePartner(vertx).listen(partner.getPort()));
        String base = url(bound);
        Client sluice = new Client(vertx, base);

        compare(new Client(vertx, partner.toString()), sluice);

        Traffic services = new Traffic(sluice, coordinator);
        traffic = services;
        services.start();
        invite(base);
        Quarkus.waitForExit();
        return 0;
    }

    /** Before the drain, which waits for calls to stop coming. */
    void stop(@Observes @jakarta.annotation.Priority(0) ShutdownDelayInitiatedEvent ignored) {
        Traffic services = traffic;
        if (services != null) {
            services.stop();
        }
    }

    private boolean awaitSeat() throws InterruptedException {
        for (int tries = 0; tries < 100 && !fleet.ready(); tries++) {
            Thread.sleep(100);
        }
        return fleet.ready();
    }

    private void compare(Client direct, Client sluice) {
        System.out.printf(
                "%nA practice partner allows %d calls a second and %d a minute, and past that bans for %d minutes.%n"
                        + "Sending it %d calls at once:%n%n",
                Account.PER_SECOND, Account.PER_MINUTE, Account.BAN.toMinutes(), BURST);
        burst("directly", () -> direct.get(CARD, Map.of(PracticePartner.KEY_HEADER, PracticePartner.DIRECT_KEY)));
        burst("through Sluice", () -> sluice.get("/" + DemoPolicy.PG + CARD, Traffic.as("you")));
    }

    private void burst(String way, Supplier<Future<Integer>> call) {
        long began = coordinator.millis();
        List<Integer> statuses = await(
                        () -> Future.all(Stream.generate(call).limit(BURST).toList()))
                .list();
        int served = Collections.frequency(statuses, 200);
        int banned = Collections.frequency(statuses, 403);
        int failed = BURST - served - banned;
        System.out.printf(
                Locale.ROOT,
                "  %-15s %3d served, %3d banned%s in %.1f s%n",
                way,
                served,
                banned,
                failed == 0 ? "" : ", " + failed + " failed",
                (coordinator.millis() - began) / 1000.0);
    }

    private void invite(String base) throws URISyntaxException {
        String admin = url(new InetSocketAddress(
                config.getValue("quarkus.http.host", String.class),
                config.getValue("quarkus.http.port", Integer.class)));
        System.out.printf("""

                Try a call:
                  curl -i -H 'Sluice-Token: demo-you' %1$s/demo-pg%2$s

                Pay twice with one key; the second answer is a replay:
                  curl -i -H 'Sluice-Token: demo-you' -H 'Idempotency-Key: my-order' -d amount=100 %1$s/demo-pg/v1/payments

                Three services keep calling for an hour, and one payment will lose its answer.
                  Console: %3$s/console
                  Policy:  %4$s

                Ctrl-C stops the demo.
                """, base, CARD, admin, config.getValue(Policies.SETTING, String.class));
    }

    private <T> T await(Supplier<Future<T>> work) {
        return coordinator
                .submit(work)
                .toCompletionStage()
                .toCompletableFuture()
                .join();
    }

    private static String url(InetSocketAddress bound) throws URISyntaxException {
        String host = bound.getAddress().isAnyLocalAddress() ? "127.0.0.1" : bound.getHostString();
        return new URI("http", null, host, bound.getPort(), null, null, null).toString();
    }
}
