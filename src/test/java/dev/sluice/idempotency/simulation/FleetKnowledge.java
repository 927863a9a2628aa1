package dev.sluice.idempotency.simulation;

import dev.sluice.cluster.membership.Seat;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Works out, from the faults alone, which replicas the guarantee obliges to know of each write, and so which keys its
 * exceptions cover. It reads nothing of what the replicas really hold.
 */
final class FleetKnowledge {
    static final long TICK_MILLIS = 100;
    /** "Only a claim from the last second before Redis and its replica vanish together may be forgotten." */
    private static final long LEARNS_WITHIN_MILLIS = 1000;
    /** A replica that is out of reach for longer during a recovery may have been given up on. */
    private static final long AWAITED_FOR_MILLIS = 6000;

    /** A lease lasts 5 s and is renewed every second. */
    private static final long LEASES_LAPSE_AFTER_MILLIS = 4000;

    /** Something that happened to a key, and must not be forgotten. */
    private static final class KeyEvent {
        final Order order;
        final boolean indexed;
        final Set<PaymentReplica> holders = new HashSet<>();
        /** The epochs that a new replica began on a Redis which lacked it. */
        final Set<String> begunWithout = new HashSet<>();

        /** Whether a new replica has found no roster since it was last in Redis. */
        boolean missedByFirstStart;

        boolean inPostgres;
        boolean inRedis;
        /** When it last came into Redis, or was lost from it. */
        long since;

        KeyEvent(Order order, boolean indexed) {
            this.order = order;
            this.indexed = indexed;
        }
    }

    /** One replica's recent contact with Redis. */
    private static final class Contact {
        long unbrokenSince = Long.MAX_VALUE;
        long outOfReachMillis;
        long unrestoredMillis;
        boolean missedItsLeases;
    }

    private final PaymentWorld world;
    private final List<KeyEvent> events = new ArrayList<>();
    private final Map<PaymentReplica, Contact> contacts = new HashMap<>();
    private final Set<String> lostEpochs = new HashSet<>();
    private final Set<String> seenEpochs = new HashSet<>();
    private final Set<Order> evictedUnnoticed = new HashSet<>();
    private boolean lossMayShowLate;

    FleetKnowledge(PaymentWorld world) {
        this.world = world;
    }

    /**
     * @param holder the replica that did it, if any
     * @param indexed whether the index of used keys tells the other replicas of it
     */
    void add(Order order, PaymentReplica holder, boolean indexed) {
        KeyEvent event = new KeyEvent(order, indexed);
        Optional.ofNullable(holder).ifPresent(event.holders::add);
        event.inPostgres = holder != null && holder.usesPostgres();
        event.inRedis = holder == null || hasWrittenBack(holder);
        event.since = now();
        events.add(event);
        if (holder != null && holder.isReleased() && evictedUnnoticed.contains(order)) {
            loseRecord(order);
        }
    }

    /** Call it just before Redis loses data. */
    void loseRedis() {
        lostEpochs.add(world.redis().epoch());
        world.replicas()
                .forEach(replica -> lostEpochs.add(replica.fleet().seat().view().epoch()));
        contacts.values().forEach(contact -> contact.unbrokenSince = Long.MAX_VALUE);
        events.stream().filter(event -> event.inRedis).forEach(event -> {
            event.inRedis = false;
            event.since = now();
        });
        world.orders().forEach(Order::exposeToLoss);
    }

    /** Redis has evicted keys, and nothing shows it until they are used again. */
    void loseUnnoticed(List<String> evicted) {
        lossMayShowLate |= !evicted.isEmpty();
        world.orders().forEach(Order::exposeToLoss);
        evicted.forEach(name -> world.orderStoredAt(name).ifPresent(this::loseRecord));
    }

    private void loseRecord(Order order) {
        evictedUnnoticed.add(order);
        if (events.stream()
                .anyMatch(event -> event.order == order
                        && !event.inPostgres
                        && (!event.indexed || event.holders.stream().allMatch(PaymentReplica::isReleased)))) {
            order.forget("its record was evicted unnoticed, and the index does not have what it held");
        }
    }

    /** A first start's epoch may give way to a recovery within a tick, and that recovery knows no more than it did. */
    void scriptRan() {
        if (!seenEpochs.add(world.redis().epoch())) {
            return;
        }
        if (world.redis().looksNew()) {
            events.forEach(event -> event.missedByFirstStart |= !event.inRedis);
        } else if (lossMayShowLate) {
            // The replicas cannot tell when the loss happened, so they must doubt the claims made since as well.
            world.orders().forEach(Order::exposeToLoss);
        }
    }

    void tick() {
        if (world.redis().looksNew()) {
            events.stream()
                    .filter(event -> !event.inRedis && !event.inPostgres)
                    .forEach(event -> event.begunWithout.add(world.redis().epoch()));
        }
        for (PaymentReplica replica : world.replicas()) {
            Contact contact = contacts.computeIfAbsent(replica, first -> new Contact());
            boolean restored = replica.canReachRedis()
                    && hasWrittenBack(replica)
                    && replica.fleet().seat().inGoodStanding();
            contact.unbrokenSince = restored ? Math.min(contact.unbrokenSince, now()) : Long.MAX_VALUE;
            contact.outOfReachMillis =
                    restored ? 0 : contact.outOfReachMillis + (replica.canReachRedis() ? 0 : TICK_MILLIS);
            contact.unrestoredMillis = restored ? 0 : contact.unrestoredMillis + TICK_MILLIS;
            contact.missedItsLeases |= contact.unrestoredMillis >= LEASES_LAPSE_AFTER_MILLIS;
            if (restored) {
                events.forEach(event -> exchange(event, replica, contact));
            }
        }
    }

    /** A replica may write back and exit between two ticks, or over a slow network. */
    void drained(PaymentReplica replica) {
        if (hasWrittenBack(replica)) {
            events.stream()
                    .filter(event -> event.holders.contains(replica))
                    .forEach(event -> exchange(event, replica, contacts.get(replica)));
        }
    }

    /** Whether it was once away for so long that the others could not tell it from a dead one. */
    boolean wasTakenForDead(PaymentReplica replica) {
        return contacts.containsKey(replica) && contacts.get(replica).missedItsLeases;
    }

    /** A store has let {@code replica} act on the key. */
    void claimRan(Order order, PaymentReplica replica) {
        for (KeyEvent event : events) {
            // A replica with PostgreSQL claims without asking Redis, so it goes by the roster of its last heartbeat.
            if (event.order == order
                    && replica.usesPostgres()
                    && event.begunWithout.contains(replica.fleet().seat().view().epoch())) {
                order.forget("a new replica had an empty Redis to itself");
            }
            if (event.order != order || event.inRedis || (event.inPostgres && replica.usesPostgres())) {
                continue;
            }
            if (event.holders.stream().noneMatch(holder -> mustWriteBack(holder, event))) {
                order.forget("Redis and every replica that knew of it vanished together");
            } else if (world.redis().looksNew() || (event.missedByFirstStart && !rosterListsAHolder(event))) {
                order.forget("a new replica had an empty Redis to itself");
            }
        }
    }

    private void exchange(KeyEvent event, PaymentReplica replica, Contact contact) {
        if (!event.inRedis && event.holders.contains(replica) && noticesLosses(replica)) {
            event.inRedis = true;
            event.missedByFirstStart = false;
            event.since = now();
        } else if (event.inRedis
                && event.indexed
                && !replica.isReleased()
                && now() - Math.max(event.since, contact.unbrokenSince) >= LEARNS_WITHIN_MILLIS) {
            event.holders.add(replica);
        }
    }

    private boolean rosterListsAHolder(KeyEvent event) {
        return event.holders.stream()
                .anyMatch(holder -> mustWriteBack(holder, event)
                        && world.redis().lists(holder.fleet().seat().identity()));
    }

    private boolean mustWriteBack(PaymentReplica holder, KeyEvent event) {
        boolean leftKnowingly =
                !holder.isReleased() && !holder.usesPostgres() && holder.drainedAt() > event.since + Seat.LEASE;
        boolean awaited = !holder.process().dead()
                && holder.drainedAt() < 0
                && contacts.get(holder).outOfReachMillis < AWAITED_FOR_MILLIS;
        return leftKnowingly || (awaited && noticesLosses(holder));
    }

    private boolean noticesLosses(PaymentReplica replica) {
        return !replica.isReleased() || world.redis().allowsInfo();
    }

    private boolean hasWrittenBack(PaymentReplica replica) {
        return !lostEpochs.contains(replica.fleet().seat().view().epoch());
    }

    private long now() {
        return world.loop().millis();
    }
}
