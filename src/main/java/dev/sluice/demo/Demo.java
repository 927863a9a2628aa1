package dev.sluice.demo;

import dev.sluice.cluster.Fleet;
import dev.sluice.core.Coordinator;
import dev.sluice.policy.PolicyWatcher;
import dev.sluice.transport.inbound.ProxyServer;
import io.quarkus.runtime.Quarkus;
import io.quarkus.runtime.QuarkusApplication;
import io.quarkus.runtime.ShutdownDelayInitiatedEvent;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.json.JsonObject;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.eclipse.microprofile.config.Config;
import org.jspecify.annotations.Nullable;

/**
 * Shows what Sluice is for: the same burst without it and with it, a lost answer, and a deferred batch. Runs on the main
 * thread, once Sluice serves.
 */
@Singleton
public final class Demo implements QuarkusApplication {
    private static final int BURST = 150;
    private static final int BATCH = 20;
    private static final String CARD = "/v1/cards/424242";

    private final Vertx vertx;
    private final Coordinator coordinator;
    private final ProxyServer proxy;
    private final Fleet fleet;
    private final PolicyWatcher policies;
    private final Config config;
    private volatile @Nullable DemoTraffic traffic;

    @Inject
    Demo(Vertx vertx, Coordinator coordinator, ProxyServer proxy, Fleet fleet, PolicyWatcher policies, Config config) {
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
        PracticePartner practice = new PracticePartner(vertx);
        await(() -> practice.listen(partner.getPort()));
        String base = url(bound);
        DemoClient sluice = new DemoClient(vertx, base);

        compare(new DemoClient(vertx, partner.toString()), sluice);

        loseAnAnswer(sluice, practice);
        deferABatch(sluice, practice);
        DemoTraffic services = new DemoTraffic(sluice, coordinator);
        traffic = services;
        services.start();
        printInstructions(base);
        Quarkus.waitForExit();
        return 0;
    }

    /** Before the drain, which waits for calls to stop coming. */
    void stop(@Observes @jakarta.annotation.Priority(0) ShutdownDelayInitiatedEvent ignored) {
        DemoTraffic services = traffic;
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

    private void compare(DemoClient direct, DemoClient sluice) {
        System.out.printf(
                "%nA practice partner allows %d calls a second and %d a minute, and past that bans for %d minutes.%n"
                        + "Sending it %d calls at once:%n%n",
                PracticeAccount.PER_SECOND, PracticeAccount.PER_MINUTE, PracticeAccount.BAN.toMinutes(), BURST);
        burst("directly", () -> direct.get(CARD, Map.of(PracticePartner.KEY_HEADER, PracticePartner.DIRECT_KEY)));
        burst("through Sluice", () -> sluice.get("/" + DemoPolicy.PG + CARD, DemoTraffic.as("you")));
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

    private void loseAnAnswer(DemoClient sluice, PracticePartner partner) throws InterruptedException {
        Map<String, String> headers = new HashMap<>(DemoTraffic.as("you"));
        headers.put("Idempotency-Key", PracticePartner.FOUND_ORDER);
        Supplier<Future<Integer>> pay =
                () -> sluice.post("/" + DemoPolicy.PG + "/v1/payments", headers, JsonObject.of("amount", 100));
        int status = await(pay);
        System.out.printf(
                "%nThe partner takes a payment and loses its answer:%n%n  %-15s %d, outcome unknown%n",
                "the call", status);
        long began = coordinator.millis();
        for (int tries = 0; tries < 100 && status != 200; tries++) {
            Thread.sleep(200);
            status = await(pay);
        }
        System.out.printf(
                Locale.ROOT,
                "  %-15s %d after %.1f s, once Sluice had asked the partner; charges: %d%n",
                "its repeat",
                status,
                (coordinator.millis() - began) / 1000.0,
                await(() -> Future.succeededFuture(partner.foundOrderCharges())));
    }

    private void deferABatch(DemoClient sluice, PracticePartner partner) {
        System.out.printf(
                "%nA batch of %d payouts is deferred with 'Prefer: respond-async', on a route that allows %d a second:%n%n",
                BATCH, DemoPolicy.PAYOUTS_PER_SECOND);
        PayoutBatch batch = new PayoutBatch(sluice, "you", "first-batch", BATCH);
        long began = coordinator.millis();
        int accepted = Collections.frequency(await(batch::defer), 202);
        System.out.printf(
                Locale.ROOT,
                "  %-15s %3d accepted with 202 in %.1f s%n",
                "the calls",
                accepted,
                (coordinator.millis() - began) / 1000.0);
        int paid = Collections.frequency(await(batch::results), 200);
        System.out.printf(
                Locale.ROOT,
                "  %-15s %3d paid after %.1f s; payouts at the partner: %d%n",
                "their results",
                paid,
                (coordinator.millis() - began) / 1000.0,
                await(() -> Future.succeededFuture(partner.payouts())));
    }

    private void printInstructions(String base) throws URISyntaxException {
        String admin = url(new InetSocketAddress(
                config.getValue("quarkus.http.host", String.class),
                config.getValue("quarkus.http.port", Integer.class)));
        System.out.printf("""

                Try a call:
                  curl -i -H 'Sluice-Token: demo-you' %1$s/demo-pg%2$s

                Pay twice with one key; the second answer is a replay:
                  curl -i -H 'Sluice-Token: demo-you' -H 'Idempotency-Key: my-order' -d amount=100 %1$s/demo-pg/v1/payments

                Defer a payout, and run this again for its result:
                  curl -i -H 'Sluice-Token: demo-you' -H 'Idempotency-Key: my-payout' -H 'Prefer: respond-async' -d amount=100 %1$s/demo-pg/v1/payouts

                Four services keep calling for an hour. One defers a batch every two minutes, and the partner cannot
                say what became of one payment.
                  Console: %3$s/console
                  Policy:  %4$s

                Ctrl-C stops the demo.
                """, base, CARD, admin, config.getValue(PolicyWatcher.SETTING, String.class));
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
