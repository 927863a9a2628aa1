package dev.sluice.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.Priority;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Who may have whose answer, joined or stored. */
class SharingTest {
    private final CacheRig rig = CacheRig.caching("ttl: 1min").holds();

    @Test
    void callsForOneEntryShareOneLoad() {
        List<CacheRig.Received> calls = concurrentCalls();
        rig.last().reply(200, "one");
        rig.pass(0);
        assertThat(calls).extracting(CacheRig.Received::text).containsOnly("one");
        assertThat(calls.get(1).cacheStatus()).isEqualTo("sluice; fwd=miss; collapsed");
        assertThat(rig.sent).hasSize(1);
    }

    @Test
    void callsForOneEntryShareOneFailure() {
        List<CacheRig.Received> calls = concurrentCalls();
        rig.last().reply(503, "down");
        rig.pass(0);
        assertThat(calls).extracting(CacheRig.Received::status).containsOnly(503);
        assertThat(rig.sent).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"Set-Cookie: session=1", "Cache-Control: no-store", "Vary: *"})
    void aPersonalAnswerGoesToOneCallerAndTheRestAskSideBySide(String header) {
        List<CacheRig.Received> calls = concurrentCalls();
        rig.last().reply(200, "mine", header);
        rig.pass(0);
        assertThat(calls.stream().filter(call -> !call.waits())).hasSize(1);
        assertThat(rig.sent).hasSize(calls.size());
    }

    @Test
    void aStuckLoadIsSentAgainForTheCallsThatWait() {
        List<CacheRig.Received> calls = concurrentCalls();
        rig.answers(200).pass(5000);
        assertThat(calls).extracting(CacheRig.Received::text).containsOnly("v2");
        assertThat(rig.reported).hasSize(1);
    }

    @Test
    void anUrgentCallDoesNotShareALowOnesRefusal() {
        rig.priority = Priority.LOW;
        CacheRig.Received low = rig.get("/a");
        rig.priority = Priority.HIGH;
        CacheRig.Received high = rig.get("/a");
        rig.answers(200).last().answer().fail(new Refusal(Problem.NO_HEADROOM, "Full."));
        rig.pass(0);
        assertThat(List.of(low.text(), high.text())).containsExactly("no-headroom", "v2");
    }

    @Test
    void aJoinedCallDoesNotGetAnotherVariant() {
        CacheRig.Received korean = rig.get("/a", "Accept-Language: ko");
        CacheRig.Received english = rig.get("/a", "Accept-Language: en");
        rig.answers(200, "Vary: Accept-Language").last().reply(200, "ko", "Vary: Accept-Language");
        rig.pass(0);
        assertThat(List.of(korean.text(), english.text())).containsExactly("ko", "v2");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "Authorization",
                "Cookie",
                "X-Api-Key",
                "Api-Key",
                "Merchant-Id",
                "X-Region",
                "Stripe-Account",
                "X-Shop"
            })
    void credentialsKeepAnswersApart(String name) {
        CacheRig apart = new CacheRig("account-headers: X-Shop\nlimits: [{rate: 10/s, per: 'header:Merchant-Id'}]\n"
                        + CacheRig.route("ttl: 1min, vary: [X-Region]"))
                .holds();
        apart.get("/a", name + ": one");
        apart.get("/a", name + ": two");
        apart.get("/a");
        assertThat(apart.sent).hasSize(3);
        apart.sent.forEach(sent -> sent.reply(200, "for " + sent.header(name)));
        assertThat(apart.get("/a", name + ": two").text()).isEqualTo("for two");
        assertThat(apart.get("/a").text()).isEqualTo("for null");
    }

    @ParameterizedTest
    @CsvSource({"false,v2", "true,v1"})
    void callersAreKeptApartUnlessTheRouteIsShared(boolean shared, String text) {
        CacheRig two = CacheRig.caching("ttl: 1min, shared: " + shared);
        two.caller = "checkout";
        two.get("/a");
        two.caller = "billing";
        assertThat(two.get("/a").text()).isEqualTo(text);
    }

    @Test
    void evenASharedRouteKeepsAccountsApart() {
        CacheRig shared = CacheRig.caching("ttl: 1min, shared: true");
        shared.get("/a", "Stripe-Account: one");
        assertThat(shared.get("/a", "Stripe-Account: two").text()).isEqualTo("v2");
    }

    @Test
    void aPrivateRouteStoresPrivateAnswersForEachCallerAndCredential() {
        CacheRig own = CacheRig.caching("private: true").answers(200, "Cache-Control: private, max-age=60, s-maxage=0");
        own.get("/a", "Authorization: one");

        assertThat(own.get("/a", "Authorization: one").text()).isEqualTo("v1");
        assertThat(own.get("/a", "Authorization: two").text()).isEqualTo("v2");
        own.caller = "billing";
        assertThat(own.get("/a", "Authorization: one").text()).isEqualTo("v3");
        own.load(CacheRig.route(""));
        assertThat(own.get("/a", "Authorization: one").text()).isEqualTo("v4");
    }

    @Test
    void aSharedRouteDoesNotStoreAPrivateAnswer() {
        CacheRig shared = CacheRig.caching("ttl: 1min, shared: true").answers(200, "Cache-Control: private");
        shared.get("/a", "Authorization: one");
        assertThat(shared.get("/a", "Authorization: two").text()).isEqualTo("v2");
    }

    @Test
    void anotherInjectedCredentialSeesOtherEntries() {
        CacheRig injected = new CacheRig("headers: {Authorization: one}\n" + CacheRig.route("ttl: 1min"));
        injected.get("/a");
        injected.load("headers: {Authorization: two}\n" + CacheRig.route("ttl: 1min"));
        assertThat(injected.get("/a").text()).isEqualTo("v2");
    }

    @Test
    void aBodyOverMaxEntryPassesAndIsNotKept() {
        CacheRig small = CacheRig.caching("ttl: 1min, max-entry: 1KiB");
        small.script(sent -> sent.reply(
                200, "x".repeat(Integer.parseInt(sent.call().message().target().substring(1)))));
        assertThat(small.get("/1024").cacheStatus()).contains("stored");
        assertThat(small.get("/1025").text()).hasSize(1025);
        assertThat(small.get("/1025").cacheStatus()).isEqualTo("sluice; fwd=miss");
    }

    private List<CacheRig.Received> concurrentCalls() {
        return IntStream.range(0, 20).mapToObj(i -> rig.get("/a")).toList();
    }
}
