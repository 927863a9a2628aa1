package dev.sluice.policy.parse;

import static dev.sluice.policy.parse.SamplePolicies.errors;
import static dev.sluice.policy.parse.SamplePolicies.upstream;
import static dev.sluice.policy.parse.SamplePolicies.withUpstream;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.policy.match.AnswerMatches;
import dev.sluice.policy.model.AccountHeaders;
import dev.sluice.policy.model.IdempotencySettings;
import dev.sluice.policy.model.Policy;
import dev.sluice.policy.model.ReconcileSettings;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What {@code check} makes of the keys that protect payments. */
class PaymentRulesTest {

    @Test
    void readsAQuestionToAnotherHost() {
        Policy policy = PolicyReader.parse(withUpstream("""
                routes:
                  - match: POST /pay
                    timeout: 7s
                    idempotency:
                      reconcile:
                        ask: {request: "GET /orders/{key}", upstream: lookup}
                        executed: 200
                        not-executed: {status: 404, json: {/code: NOT_FOUND}}
                """) + "  lookup: {url: 'https://lookup.example'}");
        IdempotencySettings keyed = policy.upstreams().get("pg").routes().get(0).idempotency();

        assertThat(policy.warnings()).isEmpty();
        assertThat(keyed.lateAnswer()).hasSeconds(7);
        assertThat(keyed.reconcile().upstream()).isEqualTo("lookup");
        assertThat(keyed.reconcile().giveUpAfter()).hasHours(24);
        assertThat(keyed.reconcile().strategy()).isInstanceOfSatisfying(ReconcileSettings.Ask.class, ask -> {
            assertThat(ask.executed()).isEqualTo(AnswerMatches.ofStatus(200));
            assertThat(ask.notExecutedAfter()).hasMinutes(10);
            assertThat(ask.replay()).isFalse();
        });
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            release-on: 2xx                                                            | from 300 to 599
            compare: []                                                                | at least one selector
            partner-key: "a-{key}"                                                     | 'partner-header', which is missing
            partner-header: K, partner-key: same                                       | every call the same key
            reconcile: {for: 1h}                                                       | needs 'ask' or 'cancel'
            reconcile: {ask: "GET /{key}"}                                             | 'executed' is missing
            reconcile: {ask: "GET /{key}", executed: []}                               | at least one match
            reconcile: {cancel: "POST /{key}"}                                         | 'cancelled' is missing
            reconcile: {ask: "GET /{key}", cancel: "POST /{key}", executed: 200}       | cannot go with 'ask'
            reconcile: {cancel: "POST /{key}", cancelled: 200, replay: true}           | goes with 'ask'
            reconcile: {ask: GET /orders, executed: 200}                               | names no payment
            reconcile: {ask: "GET /{order}", executed: 200}                            | the braces name nothing
            reconcile: {ask: "GET /{header:Cookie}", executed: 200}                    | never stored
            reconcile: {ask: {request: "GET /{key}", upstream: gp}, executed: 200}     | did you mean 'pg'?
            reconcile: {ask: "GET /{key}", executed: 200, not-executed: 200}           | the same match as 'executed'
            """)
    void refusesARuleThatCannotWork(String settings, String cause) {
        assertThat(errors(withUpstream("routes: [{match: POST /pay, idempotency: {" + settings + "}}]")))
                .startsWith("sluice.yaml:4: ")
                .contains(cause)
                .hasLineCount(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            reconcile: {ask: "GET /{key}", executed: 200, not-executed: 404}                  | a bare status is dangerous
            reconcile: {ask: "GET /{key}", executed: 200, not-executed: {body: x}, for: 1min} | never counts
            reconcile: {ask: "GET /{key}", executed: [200, 5xx]}                              | settles nothing
            partner-header: K, per: "header:Shop"                                             | "{header:shop}-{key}"
            partner-dedupes: 1h, per: "header:Shop"                                           | set 'partner-header' and
            partner-header: K, per: "header:Shop", partner-key: "{header:Shop}:{key}"         |
            partner-header: K, per: "header:Stripe-Account"                                   |
            release-on: {status: 200, json: {/code: THROTTLED}}                               |
            """)
    void warnsOfADangerousRule(String settings, @Nullable String warning) {
        assertWarns(withUpstream("routes: [{match: POST /pay, idempotency: {" + settings + "}}]"), warning);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            json:/id   | {key}        | the one on line 5
            json:/id   | refund-{key} |
            header:Key | {key}        |
            """)
    void warnsOfTwoRoutesThatGiveThePartnerOneKey(String key, String second, @Nullable String warning) {
        assertWarns(withUpstream("""
                routes:
                  - {match: POST /pay, idempotency: {key: "%s", partner-header: K}}
                  - {match: POST /refund, idempotency: {key: "%s", partner-header: k, partner-key: "%s"}}
                """.formatted(key, key, second)), warning);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            POST /API/v1/pay | the path of the upstream's 'url'
            POST /pg/pay     | the upstream's name
            POST /api/pay    |
            POST /pgx        |
            """)
    void warnsOfAMatchWithAPrefixThatCallsDoNotHave(String match, @Nullable String warning) {
        assertWarns("upstreams: {pg: {url: 'https://pg.example/api/v1/', routes: [{match: " + match + "}]}}", warning);
    }

    @Test
    void accountHeadersAreTheBuiltInTheListedAndThoseOfAPer() {
        AccountHeaders headers = upstream("""
                headers: {OpenAI-Project: fixed}
                account-headers: X-Shop
                pause-on: {status: 403, per: "header:A"}
                routes: [{match: /a, limits: {rate: 1/s, per: "header:B"}, idempotency: {per: "header:C"}}]
                """).accountHeaders();

        assertThat(headers.declared())
                .containsExactly(
                        "openai-organization", "paypal-auth-assertion", "stripe-account", "stripe-context", "x-shop");
        assertThat(headers.all()).startsWith("a", "b", "c").containsAll(headers.declared());
    }

    private static void assertWarns(String policy, @Nullable String warning) {
        List<String> warnings = PolicyReader.parse(policy).warnings();
        if (warning == null) {
            assertThat(warnings).isEmpty();
        } else {
            assertThat(warnings).singleElement().asString().contains(warning);
        }
    }
}
