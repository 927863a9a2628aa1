package dev.sluice.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import dev.sluice.testing.JsonView;
import dev.sluice.testing.Partner;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A policy from {@code examples/}, served by a real gateway, with a stand-in on loopback in its partner's place. */
final class RunningExample implements AutoCloseable {
    /** The value of every variable whose name ends in {@code _TOKEN} and that names a caller's token. */
    static final String CALLER_TOKEN = "caller-token-0123456789";
    /** The value of every other variable. */
    static final String PARTNER_SECRET = "partner-secret";

    private static final Pattern PARTNER_ORIGIN = Pattern.compile("url: https?://[^/\\s]+");
    private static final Pattern VARIABLE = Pattern.compile("(token: )?\\$\\{([A-Z_]+)}");

    final Partner partner;
    final Gateway gateway;
    private final Queue<Consumer<Partner.Seen>> faults = new ConcurrentLinkedQueue<>();
    private final String upstream;

    /** Makes it without starting it. Its {@code *.sluice} host becomes loopback, and its long waits a second. */
    RunningExample(String file, String upstream, Consumer<Partner.Seen> standIn) {
        this.upstream = upstream;
        this.partner = new Partner(
                call -> Objects.requireNonNullElse(faults.poll(), standIn).accept(call));
        String policy = PARTNER_ORIGIN
                .matcher(read(Path.of("examples", file)))
                .replaceAll("url: " + partner.url())
                .replace("[" + upstream + ".sluice]", "[127.0.0.1]")
                .replace("not-executed-after: 10min", "not-executed-after: 1s");
        this.gateway = new Gateway(policy);
        int callers = 0;
        for (Matcher variable = VARIABLE.matcher(policy); variable.find(); ) {
            boolean isCallers = variable.group(1) != null;
            gateway.env(variable.group(2), isCallers ? CALLER_TOKEN + "-".repeat(callers++) : PARTNER_SECRET);
        }
    }

    RunningExample start() {
        gateway.start();
        return this;
    }

    /** The next call to reach the partner gets this in place of the stand-in's answer. */
    void failOnce(Consumer<Partner.Seen> fault) {
        faults.add(fault);
    }

    /** Runs {@code work} while an operator's pause makes Sluice refuse every call. */
    <T> T whilePaused(Supplier<T> work) {
        String pause = "/admin/upstreams/" + upstream + "/pause";
        assertThat(gateway.admin("POST", pause).json("{\"for\": \"1h\"}").send().status())
                .isBetween(200, 204);
        try {
            return work.get();
        } finally {
            gateway.admin("POST", "/admin/upstreams/" + upstream + "/resume").send();
        }
    }

    /** The message of Sluice's refusal during {@link #whilePaused}. */
    String pausedMessage() {
        return whilePaused(() -> {
            JsonView refusal = new JsonView(request("GET", "/any").send().json());
            assertThat(refusal.text()).contains("upstream-paused");
            return (refusal.at("message").present() ? refusal : refusal.at("error"))
                    .at("message")
                    .text();
        });
    }

    /** A call with no SDK. */
    Http request(String method, String path) {
        boolean byHost = read(gateway.folder().resolve("sluice.yaml")).contains("hosts: [127.0.0.1]");
        return gateway.request(method, byHost ? path : "/" + upstream + path).header("Sluice-Token", CALLER_TOKEN);
    }

    void awaitNoUnknownOutcome() {
        Await.until(
                "every outcome is settled",
                () -> gateway.admin("GET", "/admin/upstreams/" + upstream + "/unknown-outcomes")
                                .send()
                                .json()
                                .getLong("total")
                        == 0);
    }

    /** Every call must have had the partner's secret, which shows that it came through Sluice, and no caller's token. */
    void assertEveryCallCameThroughSluice() {
        assertThat(partner.calls()).isNotEmpty().allSatisfy(call -> {
            assertThat(call.header("Authorization")).endsWith(" " + PARTNER_SECRET);
            assertThat(call.headers().toString()).doesNotContain(CALLER_TOKEN);
        });
    }

    static void json(Partner.Seen call, int status, String body) {
        call.response().putHeader("Content-Type", "application/json");
        call.reply(status, body);
    }

    static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        gateway.close();
        partner.close();
    }
}
