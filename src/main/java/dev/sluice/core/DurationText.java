package dev.sluice.core;

/** Lengths of time as an operator reads them, in events and in the diagnosis. */
public final class DurationText {

    private DurationText() {}

    /** Such as {@code 45 s} or {@code 1 h 30 min}. Less than a second is rounded up. */
    public static String of(long millis) {
        long seconds = (millis + 999) / 1000;
        if (seconds < 120) {
            return seconds + " s";
        }
        long minutes = Math.round(seconds / 60.0);
        if (minutes < 60) {
            return minutes + " min";
        }
        long hours = Math.round(minutes / 60.0);
        return hours < 48
                ? minutes / 60 + " h" + unlessZero(minutes % 60, "min")
                : hours / 24 + " d" + unlessZero(hours % 24, "h");
    }

    private static String unlessZero(long amount, String unit) {
        return amount == 0 ? "" : " " + amount + " " + unit;
    }
}
