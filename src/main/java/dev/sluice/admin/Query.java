package dev.sluice.admin;

import java.time.LocalDate;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The query parameters of an admin call. An empty one counts as absent; a bad one is an {@link AdminProblem}. */
final class Query {
    private Query() {}

    static int number(String name, @Nullable String text, int usual, int most) {
        if (text == null || text.isEmpty()) {
            return usual;
        }
        int number = text.matches("\\d{1,9}") ? Integer.parseInt(text) : 0;
        if (number < 1 || number > most) {
            throw AdminProblem.badRequest(name + " must be a whole number from 1 to " + most + ".");
        }
        return number;
    }

    static LocalDate day(String name, @Nullable String text, LocalDate usual) {
        try {
            return text == null || text.isEmpty() ? usual : LocalDate.parse(text);
        } catch (DateTimeParseException e) {
            throw AdminProblem.badRequest(name + " must be a day, such as 2030-01-31.");
        }
    }

    /** One of {@code words}, the first of which is the usual one. */
    static String word(String name, @Nullable String text, List<String> words) {
        String word = text == null || text.isEmpty() ? words.get(0) : text.toLowerCase(Locale.ROOT);
        if (!words.contains(word)) {
            throw AdminProblem.badRequest(name + " must be one of " + String.join(", ", words) + ".");
        }
        return word;
    }
}
