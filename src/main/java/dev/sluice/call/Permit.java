package dev.sluice.call;

/** Leave to write one attempt. The stage that issued it learns the result from the answer or the refusal. */
@FunctionalInterface
public interface Permit {
    Permit FREE = () -> true;

    /**
     * Called once, on the call's context, with the connection ready and right before the first byte. On false the
     * sender writes nothing, keeps the connection, and fails with {@link Lapsed}.
     */
    boolean spend();

    /** Both permits. The later is asked first, so an outer stage spends only when the inner ones agree. */
    default Permit and(Permit later) {
        return this == FREE ? later : () -> later.spend() && spend();
    }

    /** Nothing was written. The stage whose permit said no asks again; any other gives its permit back. */
    final class Lapsed extends RuntimeException {
        private static final long serialVersionUID = 1;

        public Lapsed() {
            super("the permit lapsed before the write", null, false, false);
        }
    }
}
