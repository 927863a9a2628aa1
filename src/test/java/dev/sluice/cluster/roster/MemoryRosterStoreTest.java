package dev.sluice.cluster.roster;

class MemoryRosterStoreTest extends RosterStoreContract {
    @Override
    RosterStore emptyStore() {
        return new MemoryRosterStore(() -> now, new RedisInstance("memory", "0"));
    }
}
