package dev.sluice.admin.console;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.CertificateAuthority;
import dev.sluice.testing.Http;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;

/** What the console says while something is wrong. */
class ConsoleFaultsIT {

    private static final String SHIPPING = "shipping-labels-and-customs-declarations";

    @TempDir
    static Path folder;

    @AutoClose
    private static ConsoleRig rig;

    private final Browser browser = rig.browser;

    @BeforeAll
    static void start() throws IOException {
        rig = new ConsoleRig(folder);
    }

    @BeforeEach
    void signIn() {
        rig.signIn("ana");
    }

    @AfterEach
    void checkPage() {
        rig.checkNothingFailedOrCameFromOutside();
    }

    @Test
    void keepsAHangingPartnerInTroubleUntilItAnswers() {
        assertThat(Http.tally(
                        Http.times(240, i -> ConsoleRig.call(rig.second, "checkout", "GET", "/" + SHIPPING + "/hang"))))
                .containsKey("504 upstream-timeout unknown");
        Await.until("the breaker waits for a trial", () -> rig.second.metric("sluice_breaker_state", SHIPPING) == 2);

        rig.show("upstream=" + SHIPPING);
        browser.awaitText("#upstream-facts", "half-open");
        Await.untilPasses(() -> {
            assertThat(browser.text(tile(SHIPPING))).contains("Partner failing");
            assertThat(browser.all(".tile:has(.ok) ~ " + tile(SHIPPING)))
                    .as("it comes before every healthy one")
                    .isEmpty();
            assertThat(browser.content("#diagnosis"))
                    .contains(SHIPPING + " is failing", "upstream-timeout", "checkout");
            assertThat(browser.content("#callers")).doesNotContain("upstream-timeout");
        });
        assertThat(rig.second.status().getJsonArray("diagnosis").encode()).contains("partner-failing");
        Await.until(
                "the metric agrees",
                () -> rig.second.metric("sluice_diagnosis", SHIPPING, "partner-failing", "critical") == 1);
        rig.checkLayout("partner-failing");

        Await.until("its answers outweigh its failures", () -> {
            Http.times(20, i -> ConsoleRig.call(rig.second, "checkout", "GET", "/" + SHIPPING + "/labels"));
            return browser.all(tile(SHIPPING) + " .critical").isEmpty();
        });
    }

    @Test
    void namesWhoFloodsWhoIsRefusedAndTheLimit() {
        Await.until(
                "reports has used it up",
                () -> ConsoleRig.call(rig.first, "reports", "GET", "/sms/send")
                                .send()
                                .status()
                        == 429);
        List<Http.Reply> refused = Http.times(100, i -> ConsoleRig.call(rig.second, "checkout", "GET", "/sms/send"));

        rig.show("section=upstream&upstream=sms");
        browser.awaitText("#callers", "100 rate-limited by 40/h");
        Await.untilPasses(() -> assertThat(browser.content("#diagnosis"))
                .contains("at its limit of 40/h. Its heaviest user is reports, with 100%", "Affected: checkout (100)"));
        rig.checkLayout("flood");

        browser.click("#tab-call");
        browser.type("#call input", " " + refused.get(0).header("Sluice-Call-Id") + " ", Keys.ENTER);
        browser.awaitText("#call-body", "429 rate-limited");
        assertThat(browser.text("#call-body")).contains("checkout", "40/h");
        rig.checkLayout("call");
    }

    @Test
    void showsATokenThatCannotBeHad() {
        assertThat(rig.get("/bank/balance").verdict()).isEqualTo("502 upstream-unreachable not-sent");
        rig.show("upstream=bank");
        browser.awaitText(tile("bank"), "No token");
        browser.awaitText("#upstream-facts", "cannot be had");
    }

    @Test
    void saysWhatCallersGetAndWhatActionsReachWhileRedisIsAway() throws IOException {
        rig.balancer.sendTo(List.of(rig.second));
        rig.get("/search/q");
        rig.show("upstream=search");
        browser.awaitText("#scope", "seen from sluice-1");
        rig.redis.kill();
        try {
            browser.awaitText("#scope", "Only this replica");
            Await.until(
                    "search is on its share",
                    () -> browser.content("#diagnosis")
                            .contains(
                                    "search runs without Redis. Limited calls go on within this replica's share, 50%"));
            Await.untilPasses(() -> {
                assertThat(browser.content("#diagnosis"))
                        .contains(
                                "pg answers state-unavailable to calls with a new idempotency key",
                                "Calls to partner-1 need no Redis");
                assertThat(browser.text(tile("search")))
                        .contains("use of its limits unknown")
                        .doesNotContain("%");
            });
            rig.checkLayout("redis-away");

            rig.show("upstream=partner-2");
            browser.awaitText("#upstream-name", "partner-2");
            browser.click("[data-action=pause]");
            browser.confirm("Paused on one replica only");
            assertThat(rig.get("/partner-2/x").status()).isEqualTo(429);
            assertThat(ConsoleRig.call(rig.first, "checkout", "GET", "/partner-2/x")
                            .send()
                            .status())
                    .isEqualTo(200);

            rig.show("upstream=catalog");
            browser.click("[data-action=purge]");
            browser.click("input[value=all]");
            browser.confirm("Purged on one replica only");

            browser.click("#tab-usage");
            browser.awaitText("#usage-body", "Partial.");
            Path file = browser.download("[data-action=download]");
            browser.awaitText("#dialog", "The file is partial");
            assertThat(file.getFileName().toString()).endsWith("_partial.csv");
            assertThat(Files.readAllLines(file)).last().asString().contains("PARTIAL");
            rig.checkLayout("usage-partial");
            browser.press(Keys.ESCAPE);

            browser.click("#tab-unknown");
            browser.awaitText("#unknown-body", "The records cannot be reached");
        } finally {
            rig.redis.start();
            rig.second.admin("POST", "/admin/upstreams/partner-2/resume").send();
        }
    }

    @Test
    void marksFiguresAsOldWhenFrozenAndDropsThemAfterARestart() {
        rig.balancer.sendTo(List.of(rig.second));
        rig.get("/partner-3/x");
        rig.show("upstream=partner-3");
        browser.awaitText("#charts", "checkout");
        browser.awaitText("#scope", "seen from sluice-1");
        browser.evaluate("""
            new MutationObserver(() => { window.labels = `${window.labels} ${live.textContent}`; })
              .observe(live, { subtree: true, childList: true, characterData: true })""");

        rig.second.signal("STOP");
        try {
            browser.awaitText("#stale", "The figures are old");
            assertThat(browser.evaluate("window.labels"))
                    .as("it does not wait for the request to time out")
                    .asString()
                    .contains("Not live");
            rig.checkLayout("frozen");
            rig.second.kill();
            browser.awaitText("#live", "No answer");

            freeTheSeatFromTheOtherReplica();
        } finally {
            rig.second.kill();
            rig.second.start();
        }
        rig.balancer.sendTo(List.of(rig.second));
        browser.awaitText("#scope", "2 replicas · seen from sluice-1");
        assertThat(browser.text("#charts")).doesNotContain("checkout");
    }

    @Test
    void saysUnavailableForA503() {
        rig.balancer.refuse("/admin/");
        browser.awaitText("#live", "Unavailable");
        browser.awaitText("#stale", "The figures are old");

        browser.click("#tab-usage");
        browser.click("[data-action=download]");
        browser.awaitText("#dialog", "No file was saved");

        browser.open(rig.balancer.origin() + "/console");
        browser.awaitText("#stale", "Unavailable");
        assertThat(browser.text("body")).doesNotContain("Sign in");
        rig.checkLayout("unavailable");

        rig.balancer.sendTo(List.of(rig.first));
        browser.awaitText("#live", "Live");
    }

    @Test
    void warnsOfACertificateThatEndsSoon() throws IOException {
        CertificateAuthority.Identity twoDays =
                new CertificateAuthority(folder.resolve("bank")).issue("shop", "DNS:shop");
        String policy = rig.policy()
                .replace("partner-7: {url: \"http:", "partner-7: {tls: {cert: shop.crt, key: shop.key}, url: \"https:");
        rig.second
                .file("shop.crt", twoDays.cert())
                .file("shop.key", twoDays.key())
                .reload(policy);
        try {
            rig.balancer.sendTo(List.of(rig.second));
            rig.show("upstream=partner-7");
            browser.awaitText("#upstream-facts", "Client certificate ends");
            browser.awaitText(tile("partner-7"), "Certificate ends soon");
        } finally {
            rig.second.reload(rig.policy());
        }
    }

    @Test
    void showsARejectedPolicyWithItsLine() {
        rig.second.reload(rig.policy().replace("limits: [500/s]", "limts: [500/s]"));
        try {
            browser.awaitText("#replicas", "sluice.yaml:10");
        } finally {
            rig.second.reload(rig.policy());
        }
    }

    private void freeTheSeatFromTheOtherReplica() {
        rig.balancer.sendTo(List.of(rig.first));
        browser.click("[data-action=free-seat]");
        // It is refused until the lease of each of its seats has passed.
        Await.until("the seat is freed", () -> {
            if (browser.find("#dialog-confirm").isDisplayed()) {
                browser.find("#dialog-confirm").click();
            }
            return browser.text("#dialog-title").equals("The seat of sluice-1 is free");
        });
        browser.press(Keys.ESCAPE);
        browser.awaitText("#scope", "1 replica ·");
    }

    private static String tile(String upstream) {
        return ".tile[data-key=" + upstream + "]";
    }
}
