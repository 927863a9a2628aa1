package dev.sluice.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class QueryParametersTest {
    @ParameterizedTest
    @CsvSource({", 0", "'', 0", "0, 0", "00, 0", "50, 50"})
    void anOffsetStartsAtZero(String text, int offset) {
        assertThat(QueryParameters.offset(text)).isEqualTo(offset);
    }

    @ParameterizedTest
    @ValueSource(strings = {"-1", "x", "1.5", "1000000000"})
    void aBadOffsetIsToldItsRange(String text) {
        assertThatThrownBy(() -> QueryParameters.offset(text))
                .hasMessage("offset must be a whole number from 0 to 999999999.");
    }

    @ParameterizedTest
    @ValueSource(strings = {"0", "11", "x"})
    void aNumberStartsAtOne(String text) {
        assertThatThrownBy(() -> QueryParameters.number("limit", text, 5, 10))
                .hasMessage("limit must be a whole number from 1 to 10.");
    }
}
