package dev.sluice.core;

/** Time, behind one type so that tests can set it. */
public interface Clock {
    Clock SYSTEM = new Clock() {
        private final long origin = System.nanoTime();

        @Override
        public long millis() {
            return (System.nanoTime() - origin) / 1_000_000;
        }

        @Override
        public long epochMillis() {
            return System.currentTimeMillis();
        }
    };

    /** Never steps back, and means nothing to another process. */
    long millis();

    /** This machine's date, which may differ from another replica's. */
    long epochMillis();
}
