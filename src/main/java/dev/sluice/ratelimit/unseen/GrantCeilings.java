package dev.sluice.ratelimit.unseen;

import dev.sluice.cluster.membership.RosterAttachment;
import dev.sluice.cluster.membership.Seat;
import dev.sluice.cluster.roster.RedisClockOffset;
import dev.sluice.cluster.roster.Roster;
import dev.sluice.cluster.roster.RosterEditor;
import dev.sluice.core.Clock;
import dev.sluice.ratelimit.rules.CeilingSteps;
import dev.sluice.ratelimit.rules.LimitScope;
import dev.sluice.ratelimit.rules.LimitWindow;
import dev.sluice.ratelimit.rules.LogRef;
import io.vertx.core.json.JsonObject;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Limits that the replicas add to the policy's and raise with demand, so that they bound what nobody saw.
 *
 * <p>With only {@code 5000/h}, a replica that loses Redis must assume that the others took all 5000 in the second that
 * it did not see. So Redis also obeys a <i>rate ceiling</i>, a few times the recent slots a second. For a {@code per}
 * limit a replica may never have seen the value at all, so Redis obeys a <i>level ceiling</i> on how full a value's
 * window may be. Each has a floor that always holds. A higher one is announced in the roster for a limited time, and is
 * used only once every present replica has learned it. So whichever replica is cut off knows every ceiling in use.
 *
 * <p>Release 423a99f obeys none, so the times in which it had a seat are marked as uncapped. Parameters are local times.
 */
public final class GrantCeilings implements RosterAttachment {
    private static final long RATE_LASTS = 10_000;
    private static final long LEVEL_LASTS = 60_000;

    /** Covers a request that was delayed, and the difference between a replica's last reply and its absence. */
    private static final long TOLERANCE = 3 * Roster.LEASE;

    /** With so many ceilings, further ones cover all values of a scope instead of one, which bounds the roster. */
    private static final int MOST_BY_VALUE = 96;

    /** With so many, a write-back is recorded as an uncapped time instead of by its size. */
    private static final int MOST = 1024;

    private static final int MOST_AWAITING = 64;

    private final Seat seat;
    private final Clock clock;
    private final LongSupplier retention;
    private final boolean enabled;
    private CeilingSet known = CeilingSet.EMPTY;
    private CeilingSet stored = CeilingSet.EMPTY;
    private CeilingSet usable = CeilingSet.EMPTY;
    private @Nullable Roster storedIn;

    /** By roster version, what is stored but not yet usable. A roster that changes often must not starve it. */
    private final TreeMap<Long, CeilingSet> awaitingPeers = new TreeMap<>();

    /** Unless {@code enabled}, as on a single node, nothing is capped. */
    public GrantCeilings(Seat seat, Clock clock, LongSupplier retention, boolean enabled) {
        this.seat = seat;
        this.clock = clock;
        this.retention = retention;
        this.enabled = enabled;
    }

    public boolean capsRate(LimitScope scope) {
        return enabled && scope.rateFloor() > 0;
    }

    public boolean capsLevel(LimitScope scope, LimitWindow window) {
        return enabled && CeilingSteps.levelFloor(scope, window) > 0;
    }

    /** The slots a second that all replicas together may be granted at {@code at}. */
    public long usableRate(LimitScope scope, long at) {
        return Math.max(
                scope.rateFloor(), usable.highest(scope.name(), seat.time().latest(at), Long.MAX_VALUE));
    }

    /** How full Redis may let this window get now. */
    public long usableLevel(LogRef log, LimitWindow window) {
        return level(usable, log, window, seat.time().latest(clock.millis()), Long.MAX_VALUE);
    }

    /** Announces a higher rate, or renews one, before {@code wanted} slots a second would meet the ceiling. */
    public void wantRate(LimitScope scope, long wanted) {
        long now = seat.time().earliest(clock.millis());
        long lasting = Math.max(scope.rateFloor(), known.highest(scope.name(), now + RATE_LASTS / 2, Long.MAX_VALUE));
        if (2 * lasting < 3 * wanted) {
            announce(CeilingSet.of(scope.name(), CeilingSteps.rateFor(scope, wanted), now, now + RATE_LASTS));
        }
    }

    /** Announces a higher level, or renews one, before {@code wanted} slots in the window would meet the ceiling. */
    public void wantLevel(LogRef log, LimitWindow window, long wanted) {
        long now = seat.time().earliest(clock.millis());
        long lasting = level(known, log, window, now + LEVEL_LASTS / 2, Long.MAX_VALUE);
        if (lasting < Math.min(window.count(), wanted + wanted / 8)) {
            String owner = known.ceilings().size() < MOST_BY_VALUE
                    ? log.key()
                    : log.scope().name();
            announce(CeilingSet.of(
                    subject(owner, window), CeilingSteps.levelFor(window, wanted), now, now + LEVEL_LASTS));
        }
    }

    /** This replica writes back up to {@code slots} for any one value, which it granted itself until {@code until}. */
    public void wroteBack(LimitScope scope, LimitWindow window, long slots, long until) {
        long time = seat.time().latest(until);
        announce(
                known.ceilings().size() < MOST
                        ? CeilingSet.of(
                                writtenBack(scope, window) + seat.identity().incarnation(), slots, time, time)
                        : new CeilingSet(Map.of(), time));
    }

    /** Whether slots may have been granted with no ceiling at or after {@code from}. */
    boolean uncappedSince(long from) {
        return !enabled || known.uncappedUntil() + TOLERANCE >= seat.time().earliest(from);
    }

    /** The highest rate ceiling between two times. */
    long highestRate(LimitScope scope, long from, long to) {
        RedisClockOffset time = seat.time();
        return Math.max(
                scope.rateFloor(), known.highest(scope.name(), time.earliest(from) - TOLERANCE, time.latest(to)));
    }

    /** The most slots in one value's window that Redis granted between two times, or that replicas wrote back. */
    long highestLevel(LogRef log, LimitWindow window, long from, long to) {
        long since = seat.time().earliest(from) - TOLERANCE;
        return level(known, log, window, since, seat.time().latest(to))
                + known.sum(writtenBack(log.scope(), window), since);
    }

    @Override
    public void learn(Roster roster, long now) {
        if (!Objects.equals(roster, storedIn)) {
            if (storedIn == null || !storedIn.epoch().equals(roster.epoch())) {
                usable = CeilingSet.EMPTY;
                awaitingPeers.clear();
            }
            JsonObject json = roster.attachments().getJsonObject(CeilingSet.FIELD);
            storedIn = roster;
            stored = json == null ? CeilingSet.EMPTY : CeilingSet.read(json);
            awaitingPeers.put(roster.version(), stored);
            if (awaitingPeers.size() > MOST_AWAITING) {
                awaitingPeers.pollFirstEntry();
            }
            // Only release 423a99f writes a roster without the field.
            known = known.merge(json == null ? new CeilingSet(Map.of(), now) : stored);
        }
        if (known.uncappedUntil() < now + RATE_LASTS / 2 && roster.hasReleasedReplica()) {
            known = known.merge(new CeilingSet(Map.of(), now + RATE_LASTS));
        }
    }

    @Override
    public void attachTo(RosterEditor editor) {
        known = known.withoutEndedBefore(
                Math.min(editor.now() - retention.getAsLong(), editor.unaccountedSince()) - 2 * TOLERANCE);
        if (!stored.covers(known) || !editor.hasAttachment(CeilingSet.FIELD)) {
            editor.attach(CeilingSet.FIELD, known.toJson());
        }
    }

    @Override
    public void learnedByAll(long version) {
        Map.Entry<Long, CeilingSet> learned = awaitingPeers.floorEntry(version);
        if (learned != null) {
            usable = learned.getValue();
            awaitingPeers.headMap(version, true).clear();
        }
    }

    private void announce(CeilingSet more) {
        known = known.merge(more);
        seat.hurry();
    }

    private static long level(CeilingSet set, LogRef log, LimitWindow window, long from, long to) {
        long floor = CeilingSteps.levelFloor(log.scope(), window);
        return set.ceilings().isEmpty()
                ? floor
                : Math.max(
                        floor,
                        Math.max(
                                set.highest(subject(log.key(), window), from, to),
                                set.highest(subject(log.scope().name(), window), from, to)));
    }

    private static String subject(String owner, LimitWindow window) {
        return owner + (window.fixed() ? "#" : "@") + window.length();
    }

    private static String writtenBack(LimitScope scope, LimitWindow window) {
        return subject(scope.name(), window) + "+";
    }
}
