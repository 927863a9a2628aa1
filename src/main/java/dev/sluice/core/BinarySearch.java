package dev.sluice.core;

import java.util.function.LongPredicate;

/** Finds where a test starts to hold in a range of numbers. */
public final class BinarySearch {
    private BinarySearch() {}

    /** The first number from {@code from} that passes a test which all later ones pass too, or {@code to} if none before it does. */
    public static long first(long from, long to, LongPredicate test) {
        long low = from;
        long high = to;
        while (low < high) {
            long middle = (low + high) >> 1;
            if (test.test(middle)) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return low;
    }
}
