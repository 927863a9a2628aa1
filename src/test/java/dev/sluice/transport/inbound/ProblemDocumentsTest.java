package dev.sluice.transport.inbound;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.core.Answer;
import dev.sluice.core.Problem;
import dev.sluice.core.Refusal;
import dev.sluice.transport.netty.HttpDates;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class ProblemDocumentsTest {
    @ParameterizedTest
    @EnumSource(Problem.class)
    void everyProblemSaysWhatToDoAndWarnsOfAnUnknownOutcome(Problem problem) {
        Refusal usual = new Refusal(problem, "why");

        Answer answer = ProblemDocuments.answer(usual.unknown(), "id");

        assertThat(answer.status()).isEqualTo(problem.status());
        assertThat(answer.headers().get("Sluice-Outcome"))
                .isEqualTo(problem == Problem.CANCELLED ? "cancelled" : "unknown");
        assertThat(answer.headers().contains("Retry-After"))
                .isEqualTo(problem.status() == 429 || problem.status() == 503);
        assertThat(answer.body().whole().toJsonObject().getString("advice"))
                .contains(usual.maybeSent() ? "." : "The partner may have acted");
    }

    @Test
    void hasTheMembersThatSdksLookForAndADate() {
        Answer answer = ProblemDocuments.answer(new Refusal(Problem.LOCKED, "why"), "id");

        assertThat(answer.body().whole().toJsonObject().getMap())
                .containsEntry("message", "why")
                .containsEntry("code", "locked");
        assertThat(HttpDates.parse(answer.headers().get("Date"))).isNotNull();
    }

    @ParameterizedTest
    @CsvSource({"0, 1", "1, 1", "1000, 1", "1001, 2", "59500, 60"})
    void retryAfterIsNeverEarly(long millis, String seconds) {
        Answer answer = ProblemDocuments.answer(new Refusal(Problem.RATE_LIMITED, "why", millis), "id");

        assertThat(answer.headers().get("Retry-After")).isEqualTo(seconds);
    }
}
