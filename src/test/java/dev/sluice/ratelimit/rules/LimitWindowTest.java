package dev.sluice.ratelimit.rules;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.policy.model.Limit;
import dev.sluice.ratelimit.LimitFixtures;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LimitWindowTest {
    @ParameterizedTest
    @CsvSource({
        "100/day,   Asia/Seoul,       2030-01-07T14:59:59Z, 2030-01-06T15:00:00Z, 2030-01-07T15:00:00Z",
        "100/day,   Asia/Seoul,       2030-01-07T15:00:00Z, 2030-01-07T15:00:00Z, 2030-01-08T15:00:00Z",
        "100/day,   America/New_York, 2030-03-10T12:00:00Z, 2030-03-10T05:00:00Z, 2030-03-11T04:00:00Z",
        "100/day,   America/New_York, 2030-11-03T12:00:00Z, 2030-11-03T04:00:00Z, 2030-11-04T05:00:00Z",
        "100/h,     America/New_York, 2030-11-03T06:30:00Z, 2030-11-03T06:00:00Z, 2030-11-03T07:00:00Z",
        "100/h,     Asia/Kolkata,     2030-01-07T00:00:00Z, 2030-01-06T23:30:00Z, 2030-01-07T00:30:00Z",
        "100/month, UTC,              2032-02-29T23:59:59Z, 2032-02-01T00:00:00Z, 2032-03-01T00:00:00Z",
        "100/7d,    UTC,              2030-01-10T08:00:00Z, 2030-01-07T00:00:00Z, 2030-01-14T00:00:00Z",
        "100/10s,   UTC,              2030-01-07T00:00:19Z, 2030-01-07T00:00:10Z, 2030-01-07T00:00:20Z"
    })
    void aFixedWindowFollowsItsZonesCalendar(String rate, String zone, Instant at, Instant start, Instant end) {
        Limit limit = LimitFixtures.upstream("limits: [{rate: %s, window: fixed, zone: %s}]".formatted(rate, zone))
                .quota()
                .limits()
                .get(0);
        LimitWindow window = new LimitWindow(limit);

        assertThat(window.periodAt(at.toEpochMilli()))
                .isEqualTo(new LimitWindow.Period(start.toEpochMilli(), end.toEpochMilli()));
        assertThat(window.keep())
                .isGreaterThanOrEqualTo(Duration.between(start, end).toMillis());
    }
}
