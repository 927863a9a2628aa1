package dev.sluice.idempotency.claim;

import dev.sluice.core.Digest;
import dev.sluice.core.HeaderNames;
import dev.sluice.core.Message;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.idempotency.record.Deferral;
import dev.sluice.idempotency.record.Fact;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.RecordFacts;
import dev.sluice.pipeline.Call;
import dev.sluice.policy.model.IdempotencySettings;
import dev.sluice.policy.model.ReconcileSettings;
import dev.sluice.policy.model.Route;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.select.Escaping;
import dev.sluice.policy.select.Selector;
import dev.sluice.policy.select.Selectors;
import dev.sluice.policy.select.Template;
import dev.sluice.policy.select.TemplateValues;
import io.vertx.core.MultiMap;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads the keys of one route's calls. Ids and fingerprints are stored, so what goes into them must never change. */
public final class KeyReader {
    static final int LONGEST_KEY = 4096;

    private static final int LONGEST_PER = 256;

    private final Upstream upstream;
    private final String route;
    private final IdempotencySettings rules;
    private final List<String> credentials;
    private final KeyTerms terms;

    /** {@code injectedSince} is when the upstream's host or {@code headers} last changed, in milliseconds since 1970. */
    public KeyReader(Upstream upstream, Route route, IdempotencySettings rules, long injectedSince) {
        this.upstream = upstream;
        this.route = route.name();
        this.rules = rules;
        Set<String> injected = upstream.endpoint().replacedHeaders();
        credentials = HeaderNames.CREDENTIALS.stream()
                .filter(name -> injected.stream().noneMatch(name::equalsIgnoreCase))
                .toList();
        Duration dedupes = rules.partnerDedupes();
        terms = new KeyTerms(
                dedupes == null
                        ? 0
                        : Math.max(0, dedupes.minus(upstream.quota().margin()).toMillis()),
                rules.keep().toMillis(),
                rules.ignoreCredential() ? 0 : injectedSince,
                rules.reconcile() != null && rules.reconcile().strategy() instanceof ReconcileSettings.Cancel);
    }

    /** Null for a call that has no key and needs none. Throws a {@link Refusal}. */
    public @Nullable KeyedRequest read(Call call) {
        return read(call.message(), call.id());
    }

    public @Nullable KeyedRequest read(Message message, String callId) {
        String key = rules.key().pick(message);
        if (key == null) {
            if (rules.required()) {
                throw new Refusal(
                        Problem.KEY_REQUIRED,
                        "This route needs an idempotency key in " + rules.key().text() + ".");
            }
            return null;
        }
        if (key.length() > LONGEST_KEY) {
            throw new Refusal(
                    Problem.BAD_REQUEST, "An idempotency key may have at most " + LONGEST_KEY + " characters.");
        }
        String per = rules.per() == null ? null : rules.per().pick(message);
        String id = Digest.of(upstream.name(), rules.keyBelongsToRoute() ? route : null, per, key);
        var identity = RequestIdentity.of(
                message, rules, credentials, upstream.accountHeaders().all());
        RecordFacts.Editor facts = RecordFacts.NONE
                .edit()
                .set(Fact.REQUEST, identity.canonical())
                .set(Fact.ACCOUNTS, identity.accounts().isEmpty() ? null : identity.accounts())
                .set(Fact.PER, shownPer(per));
        if (terms.windowMillis() > 0 || rules.reconcile() != null) {
            facts.set(Fact.INJECTED, KeyedRequest.injectedDigest(id, upstream.endpoint()));
        }
        Message forPartner = withPartnerKey(message, facts);
        addReconcileFacts(message, facts);
        String details = JsonObject.of(
                        "key",
                        readable(rules.key(), key),
                        "caller",
                        message.caller(),
                        "route",
                        route,
                        "call-id",
                        callId)
                .encode();
        return new KeyedRequest(upstream.name(), id, forPartner, identity, terms, details, facts.build());
    }

    /** A deferred call that is about to be sent. Its key and facts were read when it was stored. */
    public KeyedRequest stored(IdempotencyRecord record, Message forPartner) {
        Deferral deferral = Objects.requireNonNull(record.deferral());
        long keepMillis =
                Math.max(terms.keepMillis(), deferral.callbackKey() == null ? 0 : Deferral.REPORTED_WITHIN_MILLIS);
        // A call that was stored before the route had this header goes without it, so the partner cannot dedupe it.
        long windowMillis =
                Objects.equals(record.facts().text(Fact.PARTNER_HEADER), partnerHeader()) ? terms.windowMillis() : 0;
        return new KeyedRequest(
                upstream.name(),
                record.id(),
                forPartner,
                RequestIdentity.of(
                        forPartner,
                        rules,
                        credentials,
                        upstream.accountHeaders().all()),
                new KeyTerms(windowMillis, keepMillis, terms.injectedSince(), terms.cancels()),
                record.call(),
                record.facts());
    }

    private Message withPartnerKey(Message message, RecordFacts.Editor facts) {
        String header = rules.partnerHeader();
        if (header == null) {
            return message;
        }
        Template template = rules.partnerKey();
        TemplateValues values = TemplateValues.pick(message, rules.key(), template.placeholders());
        // Without the key itself, a missing value would make different payments look like one to the partner.
        if (template.placeholders().stream()
                .noneMatch(placeholder -> placeholder.name().equals(TemplateValues.KEY))) {
            template.unusable(values).ifPresent(name -> {
                throw new Refusal(
                        Problem.KEY_REQUIRED,
                        "This route makes the partner's idempotency key from " + name + ", which this call lacks.");
            });
        }
        String value = template.fill(values, Escaping.HEADER);
        facts.set(Fact.PARTNER_HEADER, partnerHeader());
        if (!template.text().equals("{key}")) {
            facts.set(Fact.PARTNER_KEY, Digest.of(value));
        }
        MultiMap headers =
                MultiMap.caseInsensitiveMultiMap().addAll(message.headers()).set(header, value);
        return message.withHeaders(headers);
    }

    private @Nullable String partnerHeader() {
        String header = rules.partnerHeader();
        return header == null ? null : header.toLowerCase(Locale.ROOT);
    }

    private void addReconcileFacts(Message message, RecordFacts.Editor facts) {
        ReconcileSettings reconcile = rules.reconcile();
        if (reconcile == null) {
            return;
        }
        TemplateValues values =
                TemplateValues.pick(message, rules.key(), reconcile.request().placeholders());
        if (reconcile.request().unusable(values).isPresent()) {
            return;
        }
        JsonObject accounts = new JsonObject();
        upstream.accountHeaders().all().stream()
                .filter(name -> message.headers().contains(name) && !HeaderNames.CREDENTIALS.contains(name))
                .forEach(name ->
                        accounts.put(name, new JsonArray(message.headers().getAll(name))));
        facts.set(Fact.VALUES, values.toJson())
                .set(Fact.ACCOUNT_HEADERS, accounts.isEmpty() ? null : accounts)
                .set(Fact.CALLER_CREDENTIAL, credentials.stream().anyMatch(message.headers()::contains) ? true : null);
    }

    private @Nullable String shownPer(@Nullable String per) {
        Selector selector = rules.per();
        if (per == null
                || selector == null
                || (selector instanceof Selectors.Header header && HeaderNames.CREDENTIALS.contains(header.name()))) {
            return null;
        }
        return readable(selector, per.substring(0, Math.min(per.length(), LONGEST_PER)));
    }

    /** A header holds one byte to a char, and an operator wants to read the text that they spell. */
    private static String readable(Selector selector, String value) {
        if (!(selector instanceof Selectors.Header)) {
            return value;
        }
        try {
            return StandardCharsets.UTF_8
                    .newDecoder()
                    .decode(ByteBuffer.wrap(value.getBytes(StandardCharsets.ISO_8859_1)))
                    .toString();
        } catch (CharacterCodingException e) {
            return value;
        }
    }

    IdempotencySettings rules() {
        return rules;
    }
}
