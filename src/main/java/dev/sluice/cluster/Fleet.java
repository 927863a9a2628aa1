package dev.sluice.cluster;

import dev.sluice.redis.LuaScript;
import dev.sluice.redis.RedisNotReady;
import io.vertx.core.Future;
import io.vertx.redis.client.Response;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** This replica's membership among the others, which is one seat for each upstream. */
public interface Fleet {

    String replicaId();

    /** Whether the replica knows its shares: it has a seat, may assume one, or runs alone. Any thread may ask. */
    boolean ready();

    /**
     * This replica's part of {@code total}, with or without Redis. The parts of all replicas never add up to more. Any
     * thread may ask.
     */
    long share(String upstream, long total);

    /**
     * Runs a script on the state Redis only if that holds all that it should, and only before the command's deadline.
     * The script sees its own keys and arguments, and a local {@code now} in Redis's milliseconds. Fails with
     * {@link RedisNotReady} if the script surely did not run and never will. On the coordinator only.
     */
    Future<Response> claim(String upstream, LuaScript script, List<String> keys, List<?> arguments);

    /**
     * Whether the roster holds a replica of release 423a99f, or a placeholder for a replica that nobody has seen. Such
     * a replica ignores every field that was added since. Any thread may ask.
     */
    boolean hasReleasedReplica(String upstream);

    /** Whether the last roster holds a replica without {@code SLUICE_RECORDS_URL}, or a placeholder. Any thread may ask. */
    default boolean hasReplicaWithoutPostgres(String upstream) {
        return true;
    }

    /** A name that changes whenever Redis may have lost state; empty until the first seat. Any thread may ask. */
    String epoch(String upstream);

    /** Redis's clock now, never ahead of it; the local date before the first heartbeat. Any thread may ask. */
    long redisTime(String upstream);

    /** Whether this replica is in contact with Redis and has finished its write-back. On the coordinator only. */
    boolean isRestored(String upstream);

    /** Whether this replica knows of any that was without Redis in the last {@code millis}. Any thread may ask. */
    boolean cutOffWithin(String upstream, long millis);

    /** Adds a restorer for every upstream. No claim runs until its first write-back has succeeded. */
    void addRestorer(StateRestorer restorer);

    /** Tells {@code listener} an upstream's name whenever its roster has been read, before that is acknowledged. */
    default void onRoster(Consumer<String> listener) {}

    /**
     * Tells {@code listener} an upstream's name and the id of a replica that ended during an outage of Redis. As a rule,
     * one replica of the fleet is told. On the coordinator.
     */
    default void onLostReplica(BiConsumer<String, String> listener) {}

    /** Gives up the seats, at the end of a drain. On the coordinator only. */
    Future<Void> leave();
}
