package dev.sluice.policy.syntax;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;

/** Finds the name that was probably meant. */
public final class SpellingSuggestions {
    private static final int LONGEST = 64;
    private static final int MOST_LISTED = 48;

    private SpellingSuggestions() {}

    public static String advice(Collection<String> names, String typed) {
        return among(names, typed)
                .map(name -> "did you mean '" + name + "'?")
                .orElseGet(() -> names.isEmpty() || names.size() > MOST_LISTED
                        ? "nothing here has a name like it"
                        : "known here: " + String.join(", ", names));
    }

    public static Optional<String> among(Collection<String> names, String typed) {
        if (typed.length() > LONGEST) {
            return Optional.empty();
        }
        String plain = plain(typed);
        return names.stream()
                .filter(name -> name.length() <= LONGEST)
                .filter(name -> distance(plain(name), plain) <= Math.max(1, name.length() / 3)
                        || (name.length() > 2 && plain.contains(plain(name)))
                        || (plain.length() > 3 && plain(name).startsWith(plain)))
                .min(Comparator.comparingInt(name -> distance(plain(name), plain)));
    }

    private static String plain(String name) {
        return name.toLowerCase(Locale.ROOT).replace("-", "").replace("_", "");
    }

    /** Edits between two words, where swapping neighbours is one. */
    private static int distance(String a, String b) {
        int[][] edits = new int[a.length() + 1][b.length() + 1];
        for (int i = 0; i <= a.length(); i++) {
            for (int j = 0; j <= b.length(); j++) {
                if (i == 0 || j == 0) {
                    edits[i][j] = i + j;
                    continue;
                }
                int replace = edits[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                edits[i][j] = Math.min(replace, Math.min(edits[i - 1][j], edits[i][j - 1]) + 1);
                if (i > 1 && j > 1 && a.charAt(i - 1) == b.charAt(j - 2) && a.charAt(i - 2) == b.charAt(j - 1)) {
                    edits[i][j] = Math.min(edits[i][j], edits[i - 2][j - 2] + 1);
                }
            }
        }
        return edits[a.length()][b.length()];
    }
}
