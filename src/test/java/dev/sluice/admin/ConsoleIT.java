package dev.sluice.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.openqa.selenium.Keys;

/** The console in a real browser, in front of two replicas. */
class ConsoleIT {
    private static final String CONFIRM = "#dialog-confirm";

    @AutoClose
    private static Shop shop;

    @AutoClose
    private static Browser browser;

    private final Gateway viewed = shop.replicas.get(0);
    private final Gateway other = shop.replicas.get(1);
    private final String origin = "http://127.0.0.1:" + viewed.adminPort();
    private String link;

    @BeforeAll
    static void open() {
        shop = new Shop(2);
        browser = new Browser();
    }

    @BeforeEach
    void signIn() {
        shop.awaitWhole();
        link = viewed.admin("POST", "/admin/login-links").send().json().getString("url");
        browser.emulate(1440, 1000, "light");
        browser.open(link);
        browser.awaitText("#scope", "2 replicas");
    }

    @AfterEach
    void nothingFailedAndNothingCameFromOutside() {
        assertThat(browser.errors()).isEmpty();
        assertThat((List<?>) browser.evaluate("performance.getEntriesByType('resource').map((entry) => entry.name)"))
                .allMatch(url -> url.toString().startsWith(origin + "/"));
    }

    @Test
    void showsTheOtherReplicasTrafficAndPausesItByKeyboard() {
        Await.until(
                "the traffic shows",
                () -> card().equals("200") && browser.text("[data-upstream=pg]").contains("checkout"));
        assertThat(browser.text("#charts")).contains("500/s", "10000/min");

        browser.find("[data-action=pause]").sendKeys(Keys.ENTER);
        browser.awaitText("#dialog", "Pause pg?");
        assertThat(card()).isEqualTo("200");
        browser.press(Keys.ENTER);

        browser.awaitText("#diagnosis", "pg is paused");
        Await.until("the other replica refuses", () -> card().equals("429 upstream-paused not-sent"));
        int seen = shop.partner.calls().size();
        Await.until(
                "the refusals show",
                () -> !card().equals("200") && browser.text("#charts").contains("upstream-paused"));
        assertThat(shop.partner.calls()).hasSize(seen);

        browser.click("[data-action=resume]");
        browser.click(CONFIRM);
        Await.until("calls flow again", () -> card().equals("200"));
        browser.awaitText("#events", "resumed");
    }

    @Test
    void refusesAUsedLinkAndShowsNothingAfterSignOut() {
        assertThat(browser.evaluate("document.cookie")).isEqualTo("");
        browser.click("#sign-out");
        browser.awaitText("#gate", "not signed in");

        browser.open(link);
        browser.awaitText("main", "This link does not work");
        browser.open(origin + "/console");
        browser.awaitText("#gate", "not signed in");
        assertThat(browser.text("body")).doesNotContain("catalog");
    }

    @Test
    void showsAKeyAsTextAndResolvesIt() {
        String key = "<img src=x id=planted><b>order-7</b>";
        Shop.losePayment(other, key);

        browser.awaitText("#diagnosis", "1 call to pg has an unknown outcome");
        browser.awaitText("#unknown", key);
        browser.click("[data-action=resolve]");
        browser.awaitText("#dialog", key);
        assertThat(browser.evaluate("document.getElementById('planted')")).isNull();
        browser.click("input[value=executed]");
        browser.click(CONFIRM);

        browser.awaitText("#toast", "Resolved as executed");
        Http again = Shop.call(other, "POST", "/pg/payments")
                .header("Idempotency-Key", key)
                .body("hang up");
        assertThat(again.send().verdict()).isEqualTo("409 already-executed unknown");
    }

    @Test
    void purgesAPathOnceItIsTypedRight() {
        Shop.call(other, "GET", "/catalog/products/9").send();
        browser.click("[data-upstream=catalog]");
        browser.click("[data-action=purge]");

        browser.click(CONFIRM);
        browser.awaitText("#dialog-error", "/products/1");
        browser.find("input[name=what]").sendKeys("/products/9", Keys.ENTER);

        Await.until("the origin is asked again", () -> {
            Shop.call(other, "GET", "/catalog/products/9").send();
            return shop.partner.calls("/products/9").size() == 2;
        });
    }

    @Test
    void showsARejectedPolicyWithItsLineAndFreesADeadReplicasSeat() {
        String policy = Shop.POLICY.formatted(shop.partner.url());
        other.reload(policy.replace("concurrency", "concurency"));
        browser.awaitText("#replicas", "sluice.yaml:12");
        other.reload(policy);

        other.kill();
        try {
            browser.awaitText("#diagnosis", other.id() + " has crashed or lost Redis");
            browser.click("[data-action=freeSeat]");
            // It is refused until the lease of each of its seats has passed.
            Await.until("the seat is freed", () -> {
                if (browser.find(CONFIRM).isDisplayed()) {
                    browser.find(CONFIRM).click();
                }
                return browser.text("#scope").startsWith("1 replica ·");
            });
        } finally {
            other.start();
        }
    }

    @Test
    void goesOnWithThisReplicaWhileRedisIsAway() {
        shop.redis.kill();
        try {
            browser.open(origin + "/console");
            browser.awaitText("#diagnosis", "Redis is away");
            browser.awaitText("#scope", "Only this replica");
            browser.awaitText("#events", "The state Redis");
        } finally {
            shop.redis.start();
        }
        browser.awaitText("#scope", "2 replicas");
    }

    @ParameterizedTest
    @CsvSource({"1440, light", "1440, dark", "375, light", "375, dark"})
    void fitsTheScreen(int width, String scheme) throws IOException {
        browser.emulate(width, 1800, scheme);
        browser.awaitText("#events", "signed in");

        Await.until(
                "nothing is wider than its place", () -> browser.evaluate("""
                        [document.documentElement, ...document.querySelectorAll('.card')]
                          .every((box) => box.scrollWidth <= box.clientWidth + 1)""").equals(true));
        assertThat(browser.evaluate("getComputedStyle(document.body).backgroundColor"))
                .isEqualTo(scheme.equals("dark") ? "rgb(15, 18, 23)" : "rgb(244, 245, 247)");
        browser.screenshot("console-" + width + "-" + scheme);
    }

    private String card() {
        return Shop.call(other, "GET", "/pg/cards/1").send().verdict();
    }
}
