package dev.sluice.redis.lease;

import dev.sluice.core.Loop;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.Map;

final class MemoryLeaseStore implements LeaseStore {
    private record StoredLease(String owner, Runnable cancelExpiry) {}

    private final Loop loop;
    private final Map<String, StoredLease> leases = new HashMap<>();

    MemoryLeaseStore(Loop loop) {
        this.loop = loop;
    }

    @Override
    public Future<Boolean> take(String key, String owner, long millis) {
        leases.putIfAbsent(key, new StoredLease(owner, () -> {}));
        return renew(key, owner, millis);
    }

    @Override
    public Future<Boolean> renew(String key, String owner, long millis) {
        StoredLease held = leases.get(key);
        if (held == null || !held.owner.equals(owner)) {
            return Future.succeededFuture(false);
        }
        held.cancelExpiry.run();
        if (millis == 0) {
            leases.remove(key);
        } else {
            leases.put(key, new StoredLease(owner, loop.schedule(millis, () -> leases.remove(key))));
        }
        return Future.succeededFuture(true);
    }

    @Override
    public Future<Boolean> restore(String key, String owner, long millis) {
        return take(key, owner, millis);
    }
}
