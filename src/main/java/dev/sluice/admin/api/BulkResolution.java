package dev.sluice.admin.api;

import dev.sluice.admin.AdminProblem;
import dev.sluice.admin.JsonBody;
import dev.sluice.core.Answer;
import dev.sluice.core.Body;
import dev.sluice.idempotency.reconcile.UnknownOutcomes;
import dev.sluice.idempotency.record.StoredAnswers;
import dev.sluice.policy.syntax.HeaderSyntax;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The body of a call that resolves unknown outcomes: which ones, and what the operator has found. */
record BulkResolution(boolean byKey, List<String> names, UnknownOutcomes.Ruling ruling) {
    private static final int MOST_NAMES = 1000;
    private static final int LONGEST_NOTE = 500;
    private static final int MAX_BYTES = 2 << 20;

    /** Throws an {@link AdminProblem}. */
    static BulkResolution read(byte @Nullable [] bytes) {
        JsonBody body = JsonBody.read(bytes, MAX_BYTES, "keys", "ids", "outcome", "note", "answer");
        if (body.has("keys") == body.has("ids")) {
            throw AdminProblem.badRequest("The body needs either \"keys\" or \"ids\".");
        }
        String member = body.has("keys") ? "keys" : "ids";
        List<String> names = body.texts(member);
        if (names.isEmpty() || names.size() > MOST_NAMES) {
            throw AdminProblem.badRequest("\"" + member + "\" must list from 1 to " + MOST_NAMES + " entries.");
        }
        UnknownOutcomes.Ruling ruling = ruling(body);
        if (ruling.answer() != null && names.size() > 1) {
            throw AdminProblem.badRequest("\"answer\" goes with one key only.");
        }
        return new BulkResolution(body.has("keys"), names.stream().distinct().toList(), ruling);
    }

    /** Reads the body of a call whose path names the id. */
    static UnknownOutcomes.Ruling readRuling(byte @Nullable [] bytes) {
        return ruling(JsonBody.read(bytes, MAX_BYTES, "outcome", "note", "answer"));
    }

    private static UnknownOutcomes.Ruling ruling(JsonBody body) {
        String outcome = body.requiredText("outcome");
        if (!outcome.equals("executed") && !outcome.equals("not-executed")) {
            throw AdminProblem.badRequest("\"outcome\" must be \"executed\" or \"not-executed\".");
        }
        if (body.has("answer") && !outcome.equals("executed")) {
            throw AdminProblem.badRequest("\"answer\" goes only with the outcome \"executed\".");
        }
        String note = Objects.requireNonNullElse(body.text("note"), "")
                .replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]+", " ")
                .strip();
        if (note.length() > LONGEST_NOTE) {
            throw AdminProblem.badRequest("\"note\" may have at most " + LONGEST_NOTE + " characters.");
        }
        return new UnknownOutcomes.Ruling(
                outcome.equals("executed"),
                body.has("answer") ? answer(body.object("answer")) : null,
                note.isEmpty() ? "" : "Note: " + note);
    }

    private static Answer answer(JsonObject given) {
        if (!Set.of("status", "headers", "body").containsAll(given.fieldNames())) {
            throw AdminProblem.badRequest("\"answer\" takes status, headers and body.");
        }
        if (!(given.getValue("status") instanceof Integer status) || status < 200 || status > 599) {
            throw AdminProblem.badRequest("\"answer\" needs a \"status\" from 200 to 599, without quotes.");
        }
        if (!(given.getValue("body", "") instanceof String text)) {
            throw AdminProblem.badRequest("The answer's \"body\" must be text, exactly as repeats are to get it.");
        }
        Buffer body = Buffer.buffer(text);
        if (body.length() > StoredAnswers.LARGEST) {
            throw AdminProblem.badRequest("The answer's \"body\" may be at most 1 MiB.");
        }
        return new Answer(status, null, headers(given.getValue("headers", new JsonObject())), Body.of(body));
    }

    private static MultiMap headers(@Nullable Object given) {
        if (!(given instanceof JsonObject listed)
                || listed.size() > 64
                || !listed.stream().allMatch(header -> header.getValue() instanceof String)) {
            throw AdminProblem.badRequest("The answer's \"headers\" must be an object of up to 64 texts.");
        }
        MultiMap headers = MultiMap.caseInsensitiveMultiMap();
        try {
            listed.stream()
                    .filter(header -> !header.getKey().equalsIgnoreCase("Content-Length"))
                    .forEach(header -> headers.add(
                            HeaderSyntax.name(header.getKey()), HeaderSyntax.value((String) header.getValue())));
        } catch (IllegalArgumentException e) {
            throw AdminProblem.badRequest("The answer's \"headers\": " + e.getMessage() + ".");
        }
        return headers;
    }
}
