package dev.sluice.idempotency.record;

import io.vertx.core.buffer.Buffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The least that must outlive a record for its key never to be sent again. Its 20 bytes are stored.
 *
 * @param hash of the record's id
 * @param order the claim's time in milliseconds, times four, plus how far it came; of two entries the higher stays
 * @param expirySeconds since 1970, by the store's clock, and never later than the record's own end. The entry has no
 *     other bit to spare, so this is even only if the claim is known to be the key's first.
 */
public record UsedKey(long hash, long order, long expirySeconds) {
    public static final int BYTES = 20;

    private static final int WAITING = 0;
    private static final int MAYBE_SENT = 1;
    private static final int FREED = 2;
    private static final int EXECUTED = 3;

    /** A freed key's entry must outlast the older ones that a replica which was cut off may write back. */
    private static final long FREED_MILLIS = Duration.ofDays(1).toMillis();

    /**
     * None for a claim that cannot have been written.
     *
     * @param clockOffset the store's time less this process's {@code Clock.millis}
     */
    public static Optional<UsedKey> of(IdempotencyRecord record, long clockOffset, long storeNow) {
        KeyPhase phase = record.phase();
        if (phase == KeyPhase.CLAIMED) {
            return Optional.empty();
        }
        // The entry of a cancelled call must not tell a repeat that it was executed.
        boolean executed = phase.isSpent() && phase != KeyPhase.CANCELLED;
        int use = phase.isFree() ? FREED : executed ? EXECUTED : phase == KeyPhase.DEFERRED ? WAITING : MAYBE_SENT;
        long expiry = phase.isFree() ? storeNow + FREED_MILLIS : record.expiresAt() + clockOffset;
        ClaimId claim = record.claim();
        int parity = phase != KeyPhase.LOST && claim.firstSent() == claim.time() ? 0 : 1;
        long seconds = expiry / 1000;
        return Optional.of(
                new UsedKey(hash(record.id()), claim.time() * 4 + use, seconds - Math.floorMod(seconds - parity, 2)));
    }

    /** FNV-1a, which suffices because an id is itself a cryptographic hash. */
    public static long hash(String id) {
        long hash = 0xcbf29ce484222325L;
        for (int i = 0; i < id.length(); i++) {
            hash = (hash ^ id.charAt(i)) * 0x100000001b3L;
        }
        return hash;
    }

    public static Buffer pack(List<UsedKey> entries) {
        Buffer packed = Buffer.buffer(entries.size() * BYTES);
        entries.forEach(entry -> entry.appendTo(packed));
        return packed;
    }

    public static List<UsedKey> unpack(Buffer packed) {
        List<UsedKey> entries = new ArrayList<>(packed.length() / BYTES);
        for (int at = 0; at < packed.length(); at += BYTES) {
            entries.add(
                    new UsedKey(packed.getLong(at), (long) packed.getDouble(at + 8), packed.getUnsignedInt(at + 16)));
        }
        return entries;
    }

    /** The order goes as a double, which is how Lua holds numbers. */
    public void appendTo(Buffer packed) {
        packed.appendLong(hash).appendDouble((double) order).appendUnsignedInt(expirySeconds);
    }

    public long claimedAt() {
        return order / 4;
    }

    /** Whether the partner first saw the key under this claim, and not under an earlier one of unknown time. */
    public boolean isFirstClaim() {
        return expirySeconds % 2 == 0;
    }

    /** Whether nothing was sent. A deferred call has an entry only so that its withdrawal leaves one too. */
    public boolean isFreed() {
        return order % 4 == FREED || order % 4 == WAITING;
    }

    /** Whether it tells of more than a deferred call's waiting under {@code claim}. */
    public boolean follows(ClaimId claim) {
        return order > claim.time() * 4 + WAITING;
    }

    /** Whether it tells of a later claim than {@code record} does, or that this claim was executed after all. */
    public boolean overrules(IdempotencyRecord record) {
        ClaimId claim = record.claim();
        if (isFreed() || record.phase().isSpent() || claim.isUnrecorded()) {
            return false;
        }
        return claimedAt() > claim.time()
                || (claimedAt() == claim.time() && isExecuted() && record.rank() < KeyPhase.CANCELLING.rank());
    }

    public boolean isExecuted() {
        return order % 4 == EXECUTED;
    }

    public boolean hasExpired(long storeNow) {
        return expirySeconds * 1000 <= storeNow;
    }
}
