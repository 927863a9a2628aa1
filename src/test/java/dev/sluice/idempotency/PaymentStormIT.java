package dev.sluice.idempotency;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.Clock;
import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.Http.Reply;
import dev.sluice.testing.Partner;
import dev.sluice.testing.Partner.Seen;
import dev.sluice.testing.RedisServer;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/**
 * Ten thousand payments through three replicas, with duplicates and retries, while replicas and Redis are killed. The
 * partner's ledger is the judge. {@code SLUICE_TEST_SEED} chooses the callers' habits and the faults; timing is real.
 */
class PaymentStormIT {
    private static final long SEED = Long.parseLong(System.getenv().getOrDefault("SLUICE_TEST_SEED", "1"));
    private static final int PAYMENTS = 10_000;
    private static final int CALLERS = 48;
    private static final int FAULTS = 5;

    /** One call as its caller saw it. */
    private record Attempt(String key, String id, long began, Reply reply) {}

    private final Queue<Attempt> attempts = new ConcurrentLinkedQueue<>();
    private final AtomicInteger begun = new AtomicInteger();
    private final Semaphore allowed = new Semaphore(0);
    private final ExecutorService callers = Executors.newFixedThreadPool(CALLERS);

    @AutoClose
    private final RedisServer redis = new RedisServer("--appendonly", "yes", "--appendfsync", "always");

    @AutoClose
    private final Partner partner = new Partner(call -> call.after(Long.parseLong(call.header("Takes")), () -> {
        if (call.header("Loses-Answer").equals("true")) {
            call.drop();
        } else {
            call.reply(201, call.header("Attempt"));
        }
    }));

    private final List<Gateway> gateways = Stream.generate(
                    () -> new Gateway("""
            upstreams:
              pg:
                url: %s
                max-wait: 1s
                routes:
                  - {match: POST /payments, idempotency: {required: true}}
                  - {match: POST /scarce, idempotency: {required: true}, limits: [6/s], max-wait: 0}
            """.formatted(partner.url())).redis(redis.url()))
            .limit(3)
            .toList();

    @AfterEach
    void stop() {
        callers.shutdownNow();
        gateways.forEach(Gateway::close);
    }

    @Test
    void noKeyIsChargedTwiceAndEveryLostAnswerIsListed() {
        Gateway.startAll(gateways.toArray(Gateway[]::new));
        var payments = IntStream.range(0, PAYMENTS)
                .mapToObj(number -> CompletableFuture.runAsync(() -> pay(number), callers))
                .toList();
        strike();
        payments.forEach(CompletableFuture::join);

        Map<String, List<Seen>> ledger =
                partner.calls().stream().collect(Collectors.groupingBy(call -> call.header("Idempotency-Key")));
        assertThat(ledger.keySet().stream().filter(key -> ledger.get(key).size() > 1))
                .as("charged twice, seed %d", SEED)
                .isEmpty();
        Set<String> lost = new HashSet<>(ledger.keySet());
        for (Attempt attempt : attempts) {
            Seen charge = ledger.containsKey(attempt.key())
                    ? ledger.get(attempt.key()).get(0)
                    : null;
            if (attempt.reply().status() == 201) {
                assertThat(attempt.reply().text()).isEqualTo(charge.header("Attempt"));
                lost.remove(attempt.key());
            } else if (charge != null && "not-sent".equals(attempt.reply().header("Sluice-Outcome"))) {
                assertThat(charge.header("Attempt"))
                        .as("a call that was not-sent")
                        .isNotEqualTo(attempt.id());
                assertThat(charge.at())
                        .as("a charge before not-sent, of %s", attempt)
                        .isGreaterThanOrEqualTo(attempt.began());
            }
        }
        Await.until(
                "every lost answer is listed",
                () -> ChargingPartner.unknownOutcomes(gateways.get(0)).stream()
                        .map(each -> each.getString("key"))
                        .toList()
                        .containsAll(lost));

        Map<String, Long> verdicts =
                Http.tally(attempts.stream().map(Attempt::reply).toList());
        System.out.printf(
                "seed %d: %d charges, %d lost answers, %d listed, %s%n",
                SEED,
                ledger.size(),
                lost.size(),
                ChargingPartner.unknownOutcomes(gateways.get(0)).size(),
                verdicts);
        assertThat(ledger).hasSizeGreaterThan(PAYMENTS * 9 / 10);
        assertThat(verdicts)
                .containsKeys(
                        "0",
                        "409 outcome-unknown unknown",
                        "429 rate-limited not-sent",
                        "503 state-unavailable unknown");
    }

    /** Lets the payments through in rounds, and strikes in the middle of each; in the last, twice at once. */
    private void strike() {
        Random random = new Random(SEED);
        int round = PAYMENTS / FAULTS;
        for (int fault = 0; fault < FAULTS; fault++) {
            allowed.release(round);
            int moment = fault * round + round / 4 + random.nextInt(round / 2);
            Await.until("payment " + moment + " has begun", () -> begun.get() >= moment);
            Gateway victim = gateways.get(random.nextInt(gateways.size()));
            if (fault % 2 == 0) {
                victim.kill();
                victim.launch();
            }
            if (fault % 2 == 1 || fault == FAULTS - 1) {
                redis.kill();
                redis.start();
            }
            victim.awaitReady();
        }
    }

    private void pay(int number) {
        allowed.acquireUninterruptibly();
        begun.incrementAndGet();
        SplittableRandom random = new SplittableRandom(SEED * PAYMENTS + number);
        String key = "payment-" + number;
        String path = random.nextInt(40) == 0 ? "/scarce" : "/payments";
        int copies = random.nextInt(5) == 0 ? 3 : 1;
        boolean unanswered = false;
        for (int tries = 0; tries < 1000; tries++) {
            List<Attempt> made =
                    Stream.generate(() -> attempt(key, path, random)).limit(tries == 0 ? copies : 1).toList().stream()
                            .map(Await::result)
                            .toList();
            attempts.addAll(made);
            // A copy that got no reply may yet be sent after another's not-sent, so its caller has to go on asking.
            unanswered |= made.stream().anyMatch(attempt -> attempt.reply().status() == 0);
            boolean mayGiveUp = !unanswered;
            if (made.stream()
                    .map(attempt -> attempt.reply().verdict())
                    .anyMatch(verdict -> verdict.equals("201")
                            || verdict.contains("outcome-unknown")
                            || (mayGiveUp && verdict.endsWith("not-sent") && random.nextBoolean()))) {
                return;
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(random.nextInt(100)));
        }
        throw new AssertionError(key + " never came to an end");
    }

    private Future<Attempt> attempt(String key, String path, SplittableRandom random) {
        String id = UUID.randomUUID().toString();
        long began = Clock.SYSTEM.millis();
        return ChargingPartner.pay(gateways.get(random.nextInt(gateways.size())), path, key)
                .header("Attempt", id)
                .header("Takes", "" + random.nextInt(30))
                .header("Loses-Answer", "" + (random.nextInt(200) == 0))
                .leaveAfter(Duration.ofMillis(random.nextInt(50) == 0 ? 15 : 30_000))
                .start()
                .map(reply -> new Attempt(key, id, began, reply));
    }
}
