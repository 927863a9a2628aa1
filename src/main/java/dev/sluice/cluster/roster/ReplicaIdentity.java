package dev.sluice.cluster.roster;

/**
 * A replica's id and incarnation.
 *
 * <p>The incarnation ends in the replica's seat timeout, as in {@code 3f9a01c2d4e5.30000}. Release 423a99f drops JSON
 * fields that it does not know when it rewrites the roster, but keeps an incarnation as it is. So the suffix survives,
 * and its absence marks a replica of that release.
 *
 * @param id stays the same over a restart
 * @param incarnation is new at every start
 * @param address the admin port, where peers ask whether this replica has Redis
 */
public record ReplicaIdentity(String id, String incarnation, String address) {
    public static final long DEFAULT_SEAT_TIMEOUT = 600_000;

    private static final String POSTGRES = ".pg";

    public static ReplicaIdentity of(String id, String uniqueId, long seatTimeout, String address) {
        return new ReplicaIdentity(id, uniqueId + "." + seatTimeout, address);
    }

    /** The same replica, marked by a further suffix as one that has {@code SLUICE_RECORDS_URL}. */
    public ReplicaIdentity withPostgres() {
        return new ReplicaIdentity(id, incarnation + POSTGRES, address);
    }

    public boolean usesPostgres() {
        return incarnation.endsWith(POSTGRES);
    }

    /** Whether this is a replica of release 423a99f. */
    public boolean released() {
        return incarnation.indexOf('.') < 0;
    }

    /** For how many milliseconds this replica's share stays withheld once it is silent. */
    public long seatTimeout() {
        return released() ? DEFAULT_SEAT_TIMEOUT : Long.parseLong(incarnation.split("\\.", -1)[1]);
    }
}
