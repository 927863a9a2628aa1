package dev.sluice.idempotency.claim;

import dev.sluice.core.Digest;
import dev.sluice.core.Message;
import dev.sluice.idempotency.record.ClaimId;
import dev.sluice.idempotency.record.Fact;
import dev.sluice.idempotency.record.IdempotencyRecord;
import dev.sluice.idempotency.record.RecordFacts;
import dev.sluice.idempotency.store.RecordStore;
import dev.sluice.policy.model.Endpoint;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A call that has an idempotency key.
 *
 * @param forPartner the request as the partner gets it
 * @param call what an operator needs to find the call at the partner, as JSON
 * @param facts those that a first claim records
 */
public record KeyedRequest(
        String upstream,
        String id,
        Message forPartner,
        RequestIdentity identity,
        KeyTerms terms,
        String call,
        RecordFacts facts) {

    /** The value of {@link Fact#INJECTED}. The id salts it, so that it shows nothing of a secret. */
    public static String injectedDigest(String id, Endpoint endpoint) {
        Digest digest = new Digest().add(id).add(endpoint.url().getRawAuthority());
        endpoint.credentials().entrySet().stream()
                .map(header -> header.getKey().toLowerCase(Locale.ROOT) + ":"
                        + header.getValue().reveal())
                .sorted()
                .forEach(digest::add);
        return digest.finish();
    }

    /** The record of a new claim, over nothing, a freed key, or an unknown call that is to be sent again. */
    IdempotencyRecord claim(@Nullable IdempotencyRecord over, String owner, RecordStore store, long now) {
        long stamp = Math.max(store.now(), over == null ? 0 : over.claim().time() + 1);
        long expiry = now + terms.unknownMillis();
        if (over == null || over.phase().isFree()) {
            var claim = new ClaimId(owner, stamp, stamp, stamp + terms.windowMillis());
            return IdempotencyRecord.claimed(
                    upstream,
                    id,
                    claim,
                    identity.fingerprint(),
                    call,
                    facts.with(Fact.QUEUED_IN, store.epoch()),
                    expiry);
        }
        var claim =
                new ClaimId(owner, stamp, over.claim().firstSent(), over.claim().resendUntil());
        RecordFacts first = over.facts().equals(RecordFacts.NONE) ? facts : over.facts();
        return IdempotencyRecord.claimed(upstream, id, claim, over.fingerprint(), over.call(), first, expiry);
    }

    /** Whether the partner would take this call for a repeat of the one that made {@code record}, and not act again. */
    boolean isDedupedBy(IdempotencyRecord record, long storeNow) {
        if (terms.windowMillis() == 0
                || storeNow >= record.claim().resendUntil(terms.windowMillis())
                || record.cancelMayBeWritten()
                || record.isEncrypted()
                || identity.differenceFrom(record) != null) {
            return false;
        }
        // The first release recorded neither the partner's key nor the injected headers.
        return record.facts().equals(RecordFacts.NONE)
                ? !facts.has(Fact.PARTNER_KEY) && terms.injectedSince() == 0
                : agrees(record, Fact.PARTNER_HEADER)
                        && agrees(record, Fact.PARTNER_KEY)
                        && (terms.injectedSince() == 0 || agrees(record, Fact.INJECTED));
    }

    private boolean agrees(IdempotencyRecord record, Fact fact) {
        return Objects.equals(facts.text(fact), record.facts().text(fact));
    }
}
