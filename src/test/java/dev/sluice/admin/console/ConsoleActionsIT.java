package dev.sluice.admin.console;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Await;
import dev.sluice.testing.Gateway;
import dev.sluice.testing.Http;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;

/** What the console's forms and buttons really do. */
class ConsoleActionsIT {

    @TempDir
    static Path folder;

    @AutoClose
    private static ConsoleRig rig;

    private final Browser browser = rig.browser;
    private String link;

    @BeforeAll
    static void start() throws IOException {
        rig = new ConsoleRig(folder);
    }

    @BeforeEach
    void signIn() {
        link = rig.signIn("ana");
    }

    @AfterEach
    void checkPage() {
        rig.checkNothingFailedOrCameFromOutside();
    }

    @ParameterizedTest
    @ValueSource(ints = {ConsoleRig.DESKTOP, ConsoleRig.PHONE})
    void pausesAndResumesEveryReplica(int width) {
        browser.emulate(width, 800, "light");
        browser.click(".tile[data-key=search]");
        browser.awaitText("#upstream-name", "search");
        browser.type("[data-action=pause]", Keys.ENTER);
        browser.awaitText("#dialog-title", "Pause search?");
        browser.press(Keys.ESCAPE);
        Await.until(
                "the focus is back",
                () -> browser.evaluate("document.activeElement.dataset.action").equals("pause"));
        assertThat(rig.get("/search/q").status()).isEqualTo(200);

        browser.press(Keys.ENTER);
        assertThat(browser.focused().getAccessibleName()).isEqualTo("For how long");
        browser.press(Keys.DELETE, Keys.BACK_SPACE, "90");
        browser.awaitText("#dialog-preview", "Pauses search for 1 h 30 min");
        browser.screenshot("pause-" + width);
        browser.confirm("Paused");
        awaitOnBoth("/search/q", "429 upstream-paused not-sent");

        browser.click("[data-action=pause]");
        assertThat(browser.confirm("Nothing changed")).contains("A longer pause is in force");

        browser.click("[data-action=resume]");
        browser.confirm("Resumed");
        awaitOnBoth("/search/q", "200");
        rig.show("view=events&upstream=search");
        browser.awaitText("#events-body", "An operator resumed it. by ana");
    }

    @Test
    void purgesAPathAndSaysWhenNoneCouldBeCached() {
        rig.get("/catalog/products/9");
        rig.show("upstream=catalog");
        browser.click("[data-action=purge]");
        browser.type("input[name=what]", "/catalog/products/9");
        assertThat(browser.confirm("Nothing changed")).contains("No cached route matches");
        rig.get("/catalog/products/9");
        assertThat(rig.partner.calls("/products/9")).hasSize(1);

        browser.click("[data-action=purge]");
        browser.type("input[name=what]", "/products/9");
        browser.awaitText("#dialog-preview", "catalog has cached for the path /products/9");
        browser.confirm("Purged");
        Await.until(
                "the origin is asked again",
                () -> rig.get("/catalog/products/9").status() == 200
                        && rig.partner.calls("/products/9").size() == 2);
    }

    @ParameterizedTest
    @ValueSource(ints = {ConsoleRig.DESKTOP, ConsoleRig.PHONE})
    void findsAKeyShowsItAsTextAndResolvesIt(int width) {
        String key = "<img src=x id=planted><b>order-" + width + "</b>";
        lose(key);
        browser.emulate(width, 800, "light");
        search(key);
        assertThat(browser.text("#unknown-body")).contains(key, "merchant-7", "Broken", "Waits for an operator");

        browser.click("#unknown [data-action=act-on-row]");
        browser.awaitText("#dialog", key);
        browser.click("input[value=executed]");
        browser.click("#dialog summary");
        browser.type("input[name=status]", "201");
        browser.type("textarea[name=body]", "paid");
        browser.type("input[name=note]", "<i id=planted>ticket " + width + "</i>");
        browser.screenshot("resolve-" + width);
        browser.confirm("1 call resolved");
        assertThat(pay(key).send())
                .extracting(Http.Reply::status, Http.Reply::text)
                .containsExactly(201, "paid");

        rig.show("view=events&upstream=pg");
        browser.awaitText("#events-body", "<i id=planted>ticket " + width + "</i> by ana");
        assertThat(browser.all("#planted")).isEmpty();
    }

    @Test
    void pagesThroughUnknownOutcomesAndMovesNoRowUnasked() {
        List<String> keys =
                IntStream.range(0, 60).mapToObj(i -> "batch-%02d".formatted(i)).toList();
        keys.forEach(this::lose);
        rig.show("view=unknown&upstream=pg");
        browser.awaitText("#unknown-state", "1–50 of 60");
        rig.checkLayout("unknown");
        browser.click("#unknown [data-action=next]");
        browser.awaitText("#unknown-state", "51–60 of 60");

        String box = "input[aria-label='Select batch-55']";
        browser.click(box);
        browser.click("input[aria-label='Select batch-56']");
        var place = browser.find(box).getRect();
        rig.first
                .admin("POST", "/admin/upstreams/pg/unknown-outcomes/resolve")
                .json("{\"keys\": [\"batch-00\", \"batch-56\"], \"outcome\": \"executed\"}")
                .send();
        browser.awaitText("#unknown-state", "has changed");
        assertThat(browser.find(box).getRect()).isEqualTo(place);
        assertThat(browser.focused().getAccessibleName()).isEqualTo("Select batch-56");

        browser.click("#unknown [data-action=act-on-selected]");
        browser.click("input[value=not-executed]");
        assertThat(browser.text("#dialog")).contains("batch-55", "batch-56", "Records 2 calls to pg as not executed");
        assertThat(browser.confirm("1 of 2 calls resolved")).contains("batch-56", "settled meanwhile");
        assertThat(pay("batch-56").send().verdict()).isEqualTo("409 already-executed unknown");
        lose("batch-55");

        browser.click("#paste-keys");
        browser.type(
                "textarea[name=keys]",
                String.join(" \n", keys.subList(1, 56)) + "\n\nbatch-57\nbatch-58\nbatch-59\nmistyped\n");
        browser.click("input[value=executed]");
        assertThat(browser.confirm("58 of 59 calls resolved")).contains("mistyped");
        browser.awaitText("#unknown-body", "No call has an unknown outcome");
    }

    @Test
    void showsWhatSluiceHearsWhileItAsksThePartner() {
        ConsoleRig.call(rig.second, "checkout", "POST", "/payouts/transfers")
                .header("Idempotency-Key", "transfer-1")
                .body("hang up")
                .send();
        Await.until(
                "an ask is recorded",
                () -> rig.first
                        .admin("GET", "/admin/upstreams/payouts/unknown-outcomes")
                        .send()
                        .text()
                        .contains("\"status\":200"));
        rig.show("view=unknown&upstream=payouts");
        browser.awaitText("#unknown-body", "transfer-1");
        assertThat(browser.text("#unknown-body")).contains("Sluice asks at", "Asked at", ": 200");
        rig.checkLayout("reconciling");
    }

    @Test
    void showsABacklogAndWithdrawsACallFromIt() {
        rig.first
                .admin("POST", "/admin/upstreams/payouts/pause")
                .json("{\"for\": \"1h\"}")
                .send();
        try {
            awaitOnBoth("/payouts/x", "429 upstream-paused not-sent");
            for (String key : List.of("later-1", "later-2", "later-3")) {
                Http call = ConsoleRig.call(rig.second, "checkout", "POST", "/payouts/transfers")
                        .header("Idempotency-Key", key)
                        .header("Prefer", "respond-async");
                assertThat(call.body(key).send().status()).isEqualTo(202);
            }
            browser.awaitText("#tab-deferred", "3");
            browser.click("#tab-deferred");
            browser.awaitText("#backlogs", "payouts 3");
            browser.awaitText("#deferred-state", "1–3 of 3");
            rig.checkLayout("deferred");
            browser.click("[aria-label='Withdraw later-2']");
            browser.awaitText("#dialog", "later-2");
            browser.confirm("1 call withdrawn");
        } finally {
            rig.first.admin("POST", "/admin/upstreams/payouts/resume").send();
        }
        Await.until("the others are sent", () -> sentLater().containsAll(List.of("later-1", "later-3")));
        assertThat(sentLater()).doesNotContain("later-2");
    }

    @Test
    void reachesOlderEventsAndFiltersThem() {
        for (int minutes = 1; minutes <= 30; minutes++) {
            rig.first
                    .admin("POST", "/admin/upstreams/partner-5/pause")
                    .json("{\"for\": \"" + minutes + "min\"}")
                    .send();
        }
        rig.first.admin("POST", "/admin/upstreams/partner-5/resume").send();
        rig.show("view=events&upstream=partner-5");
        browser.awaitText("#events-body", "resumed");
        assertThat(browser.text("#events-body")).doesNotContain("for 60 s", "signed in");
        rig.checkLayout("events");
        browser.click("[data-action=older]");
        browser.awaitText("#events-body", "for 60 s");

        browser.type("#events input[name=kind]", "resume", Keys.ENTER);
        browser.awaitText("#events-body", "resumed");
        assertThat(browser.all("#events-body tbody tr")).hasSize(1);
    }

    @Test
    void groupsUsageAndDownloadsItsPeriod() throws IOException {
        Http.times(7, i -> ConsoleRig.call(rig.first, "reports", "GET", "/partner-6/x"));
        // The replica that answers writes its own counts to Redis first.
        rig.balancer.sendTo(List.of(rig.first));
        browser.click("#tab-usage");
        browser.click("#usage option[value=partner-6]");
        browser.click("#usage option[value=caller]");
        browser.click("#usage option[value='6 0']");
        browser.awaitText("#usage-body", "partner-6 reports 7 7");
        rig.checkLayout("usage");

        Path file = browser.download("[data-action=download]");
        assertThat(file.getFileName().toString()).doesNotContain("partial");
        assertThat(Files.readString(file))
                .contains(",partner-6,unmatched,reports,")
                .doesNotContain("PARTIAL", ",pg,");
    }

    @Test
    void offersAReadOnlyOperatorNoChange() {
        rig.signIn("guest");
        browser.awaitText("#read-only", "You are read-only");
        Await.untilPasses(
                () -> assertThat(browser.all("#overview button")).isNotEmpty().noneMatch(WebElement::isEnabled));
        browser.click("#tab-unknown");
        browser.awaitText("#unknown-state", "at ");
        assertThat(browser.find("#paste-keys").isEnabled()).isFalse();
    }

    @Test
    void leavesNothingOnThePageAfterSignOut() {
        assertThat(browser.evaluate("document.cookie")).isEqualTo("");
        browser.click("#sign-out");
        browser.awaitText("#gate", "not signed in");
        assertThat(browser.content("html")).doesNotContain("catalog", "sluice-0");
        rig.checkLayout("signed-out");
        browser.open(link);
        browser.awaitText("main", "This link does not work");
    }

    private static List<String> sentLater() {
        return rig.partner.calls("/transfers").stream()
                .map(call -> call.body().toString())
                .toList();
    }

    private void search(String key) {
        rig.show("view=unknown&upstream=pg");
        browser.type("#unknown input[name=key]", key, Keys.ENTER);
        browser.awaitText("#unknown-state", "1–1 of 1");
    }

    private Http pay(String key) {
        return ConsoleRig.call(rig.second, "checkout", "POST", "/pg/payments")
                .header("Idempotency-Key", key)
                .header("Merchant-Id", "merchant-7")
                .body("hang up");
    }

    private void lose(String key) {
        assertThat(pay(key).send().verdict()).isEqualTo("502 upstream-broke unknown");
    }

    private static void awaitOnBoth(String target, String verdict) {
        for (Gateway replica : List.of(rig.first, rig.second)) {
            Await.until(
                    replica.id() + " gives " + verdict,
                    () -> ConsoleRig.call(replica, "checkout", "GET", target)
                            .send()
                            .verdict()
                            .equals(verdict));
        }
    }
}
