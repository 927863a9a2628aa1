package dev.sluice.admin.overview;

import java.util.Comparator;
import java.util.Map;
import java.util.stream.Collectors;

/** Numbers and lists as the diagnosis writes them. */
final class Phrases {

    private static final int MOST_LISTED = 3;

    private Phrases() {}

    static String percent(double part) {
        return Math.round(part * 100) + "%";
    }

    static String calls(long count) {
        return count == 1 ? "1 call" : count + " calls";
    }

    /** Such as {@code reports (400), checkout (12)}, the largest first. */
    static String ranking(Map<String, Long> counts) {
        String listed = counts.entrySet().stream()
                .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()))
                .limit(MOST_LISTED)
                .map(entry -> caller(entry.getKey()) + " (" + entry.getValue() + ")")
                .collect(Collectors.joining(", "));
        return counts.size() > MOST_LISTED ? listed + " and " + (counts.size() - MOST_LISTED) + " more" : listed;
    }

    /** A sentence that names the callers, or nothing if none has a name. */
    static String affected(Map<String, Long> callsByCaller) {
        return callsByCaller.keySet().stream().allMatch(String::isEmpty)
                ? ""
                : " Affected: " + ranking(callsByCaller) + ".";
    }

    static String caller(String name) {
        return name.isEmpty() ? "an anonymous caller" : name;
    }
}
