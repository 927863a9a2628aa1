package dev.sluice.examples;

import java.util.Objects;
import java.util.regex.Pattern;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestClientException;
import org.springframework.web.client.RestClientResponseException;

/** The caller that docs/sdks.md shows. */
final class SpringPayments {
    final RestClient pg;

    SpringPayments(String sluiceUrl, String sluiceToken) {
        pg = RestClient.builder()
                .baseUrl(sluiceUrl + "/pg")
                .defaultHeader("Sluice-Token", sluiceToken)
                .build();
    }

    sealed interface Result {
        record Answered(int status, String body) implements Result {}

        record NotSent(String error) implements Result {}

        record Pending(String error) implements Result {}
    }

    static final Pattern WORTH_REPEATING = Pattern.compile("rate-limited|no-headroom|circuit-open|state-unavailable"
            + "|overloaded|shutting-down|locked|in-progress|upstream-(paused|unreachable|broke|timeout)");

    Result pay(String key, String json) throws InterruptedException {
        Result result = new Result.Pending("no-answer");
        for (int tries = 0; tries < 5; tries++) {
            long seconds = 1;
            try {
                var answer = pg.post()
                        .uri("/v1/payments")
                        .header("Idempotency-Key", key)
                        .contentType(MediaType.APPLICATION_JSON)
                        .body(json)
                        .retrieve()
                        .toEntity(String.class);
                return new Result.Answered(answer.getStatusCode().value(), answer.getBody());
            } catch (RestClientResponseException e) {
                HttpHeaders headers = e.getResponseHeaders();
                String error = headers.getFirst("Sluice-Error");
                String outcome = headers.getFirst("Sluice-Outcome");
                if (outcome == null) {
                    return new Result.Answered(e.getStatusCode().value(), e.getResponseBodyAsString());
                }
                // A partner's own 5xx has an outcome, but no Sluice-Error.
                error = Objects.requireNonNullElse(error, "partner-error");
                result = outcome.equals("not-sent") ? new Result.NotSent(error) : new Result.Pending(error);
                if (!WORTH_REPEATING.matcher(error).matches()) {
                    return result;
                }
                seconds = Long.parseLong(Objects.requireNonNullElse(headers.getFirst("Retry-After"), "1"));
            } catch (RestClientException e) {
                result = new Result.Pending("no-answer");
            }
            if (seconds > 10) {
                break; // Leave a long pause to a later job.
            }
            Thread.sleep(seconds * 1000);
        }
        return result;
    }
}
