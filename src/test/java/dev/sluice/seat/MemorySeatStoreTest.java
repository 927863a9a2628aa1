package dev.sluice.seat;

class MemorySeatStoreTest extends SeatStoreContract {
    @Override
    SeatStore emptyStore() {
        return new MemorySeatStore(() -> now, new Server("memory", "0"));
    }
}
