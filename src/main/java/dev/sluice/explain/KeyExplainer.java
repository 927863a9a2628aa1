package dev.sluice.explain;

import static dev.sluice.explain.Explanation.words;

import dev.sluice.core.Message;
import dev.sluice.idempotency.claim.KeyReader;
import dev.sluice.idempotency.claim.KeyedRequest;
import dev.sluice.policy.model.IdempotencySettings;
import dev.sluice.policy.model.ReconcileSettings;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.select.Selector;
import dev.sluice.policy.select.TemplateValues;
import io.vertx.core.json.JsonObject;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;

/** A call's idempotency key, and what happens to its repeats and to an unknown outcome. */
final class KeyExplainer {
    private KeyExplainer() {}

    static void explain(
            Upstream upstream,
            Route route,
            IdempotencySettings rules,
            Message message,
            PolicyPlace place,
            Explanation out) {
        KeyedRequest keyed = out.attempt(() -> new KeyReader(upstream, route, rules, 0).read(message, "explain"));
        String key = keyed == null ? null : CallExplainer.shownValue(rules.key(), message);
        JsonObject fact = JsonObject.of(
                "from",
                rules.key().text(),
                "value",
                key,
                "required",
                rules.required(),
                "keep-ms",
                rules.keep().toMillis());
        if (keyed == null) {
            out.add(
                    "key",
                    "none in " + rules.key().text()
                            + (rules.required() ? ", which is required" : ", so a repeat is sent again"),
                    place.line(),
                    fact);
            return;
        }
        out.add(
                "key",
                key + ", from " + rules.key().text()
                        + (rules.per() == null ? "" : ", per " + rules.per().text()) + ", kept for "
                        + words(rules.keep()),
                place.line(),
                fact.put("id", keyed.id()));
        String compared = rules.compare().isEmpty()
                ? "request"
                : rules.compare().stream().map(Selector::text).collect(Collectors.joining(", "));
        out.add(
                "repeat",
                "must have the same " + compared + ", and gets "
                        + (rules.storeAnswer() ? "the first answer" : "already-executed"),
                place.at("compare").line());
        if (rules.partnerHeader() != null) {
            out.add(
                    "partner-key",
                    "sent in " + rules.partnerHeader(),
                    place.at("partner-header").line());
        }
        out.add("if unknown", settlement(rules, message), place.at("reconcile").line());
    }

    private static String settlement(IdempotencySettings rules, Message message) {
        String resend = rules.partnerDedupes() == null
                ? ""
                : "a repeat is forwarded for " + words(rules.partnerDedupes()) + "; otherwise ";
        ReconcileSettings reconcile = rules.reconcile();
        if (reconcile == null) {
            return resend + "the key waits for an operator";
        }
        Optional<String> missing = reconcile
                .request()
                .unusable(TemplateValues.pick(
                        message, rules.key(), reconcile.request().placeholders()));
        if (missing.isPresent()) {
            return resend + "the key waits for an operator, since reconcile has no usable {" + missing.get() + "}";
        }
        return resend + "Sluice "
                + (reconcile.strategy() instanceof ReconcileSettings.Cancel ? "cancels the call at " : "asks ")
                + Objects.requireNonNullElse(reconcile.upstream(), "the partner") + ", for up to "
                + words(reconcile.giveUpAfter());
    }
}
