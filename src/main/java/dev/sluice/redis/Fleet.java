package dev.sluice.redis;

import io.vertx.core.Future;
import io.vertx.redis.client.Response;
import java.util.List;

/** This replica's place among the others, which it holds through one seat for each upstream. */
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
     * {@link Unsettled} if the script surely did not run and never will. On the coordinator only.
     */
    Future<Response> claim(String upstream, Script script, List<String> keys, List<?> arguments);

    /** Whether this replica knows of any that was without Redis in the last {@code millis}. Any thread may ask. */
    boolean cutOffWithin(String upstream, long millis);

    /** Adds a keeper for every upstream. Called before the first policy loads or in {@code Layer.load}. */
    void keep(Keeper keeper);

    /** Gives up the seats, at the end of a drain. On the coordinator only. */
    Future<Void> leave();
}
