package dev.sluice.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.call.Answer;
import dev.sluice.call.Problem;
import dev.sluice.call.Refusal;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class ProblemsTest {
    @ParameterizedTest
    @EnumSource(Problem.class)
    void everyProblemSaysWhatToDoAndWarnsOfAnUnknownOutcome(Problem problem) {
        Refusal usual = new Refusal(problem, "why");

        Answer answer = Problems.answer(usual.unknown(), "id");

        assertThat(answer.status()).isEqualTo(problem.status());
        assertThat(answer.headers().get("Sluice-Outcome")).isEqualTo("unknown");
        assertThat(answer.headers().contains("Retry-After"))
                .isEqualTo(problem.status() == 429 || problem.status() == 503);
        assertThat(answer.body().whole().toJsonObject().getString("advice"))
                .contains(usual.maybeSent() ? "." : "The partner may have acted");
    }

    @ParameterizedTest
    @CsvSource({"0, 1", "1, 1", "1000, 1", "1001, 2", "59500, 60"})
    void retryAfterIsNeverEarly(long millis, String seconds) {
        Answer answer = Problems.answer(new Refusal(Problem.RATE_LIMITED, "why", millis), "id");

        assertThat(answer.headers().get("Retry-After")).isEqualTo(seconds);
    }
}
