package dev.sluice.policy.parse;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.core.Message;
import dev.sluice.policy.select.RequestTemplate;
import dev.sluice.policy.select.Selectors;
import dev.sluice.policy.select.TemplateValues;
import dev.sluice.policy.syntax.PercentEncoding;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.json.JsonObject;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TemplateLanguageTest {
    private static final TemplateReader READER =
            new TemplateReader(List.of("key"), new ReferenceScope(Set.of("id"), Set.of(), true, Set.of()));

    @Test
    void aValueStaysOneValueWhereverItGoes() {
        String key = "../a b?#%&=\"\r\n주";
        String call = JsonObject.of("key", key).encode();

        Message json = fill("{request: 'POST /o/{key}?k={key}', headers: {X: 'k-{key}'}, json: {k: '<{key}>'}}", call);
        Message form = fill("{request: POST /o, form: {k: '{key}', 'a[]': [1, 2]}}", call);

        String escaped = "..%2Fa%20b%3F%23%25%26%3D%22%0D%0A%EC%A3%BC";
        assertThat(json.target()).isEqualTo("/o/" + escaped + "?k=" + escaped);
        assertThat(json.headers().get("X")).isEqualTo("k-" + escaped.replace("%20", "+"));
        assertThat(json.body().toJsonObject()).isEqualTo(JsonObject.of("k", "<" + key + ">"));
        assertThat(form.body()).hasToString("k=" + escaped.replace("%20", "+") + "&a%5B%5D=1&a%5B%5D=2");
        assertThat(form.headers().get("Content-Type")).isEqualTo("application/x-www-form-urlencoded");
    }

    @Test
    void aJsonBodyKeepsTypes() {
        Message filled = fill(
                "{request: POST /c, json: {n: 1.50, s: '1', zip: 0012, b: true, country: NO, z: null, l: ['{json:/n}', '={json:/n}', '{json:/o}', '{key}']}}",
                "{\"key\": 7, \"n\": 12.50, \"o\": {\"v\": [1e3]}}");

        assertThat(filled.body())
                .hasToString("{\"n\":1.50,\"s\":\"1\",\"zip\":\"0012\",\"b\":true,\"country\":\"NO\",\"z\":null,"
                        + "\"l\":[12.50,\"=12.50\",{\"v\":[1e3]},\"7\"]}");
    }

    @Test
    void theBytesOfAHeaderAreNotEncodedTwice() {
        Message filled = fill(
                "{request: 'POST /주/{header:Order}/{id}', headers: {X: '{header:Order}'}, json: ['{header:Order}']}",
                "{}");

        assertThat(filled.target()).isEqualTo("/%EC%A3%BC/%EC%A3%BC/9");
        assertThat(filled.headers().get("X")).isEqualTo(call("").headers().get("Order"));
        assertThat(filled.body()).hasToString("[\"주\"]");
    }

    @Test
    void secretsAndDoubledBracesAreText() {
        Message filled = fill("{request: POST /t, json: {s: '${SECRET}', q: '{{ a }}'}}", "{}");

        assertThat(filled.body()).hasToString("{\"s\":\"p{a}ss}\",\"q\":\"{ a }\"}");
        assertThat(request("{request: POST /t, json: {s: '${PIN}'}}").toString())
                .doesNotContain("1234");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{}",
                "{\"a\":\"\"}",
                "{\"a\":null}",
                "{\"a\":\".\"}",
                "{\"a\":\"..\"}",
                "{\"a\":[1]}",
                "not JSON"
            })
    void reportsAValueThatWouldAskAboutSomethingElse(String body) {
        RequestTemplate request = request("{request: 'GET /orders/{json:/a}'}");
        TemplateValues values = pick(request, body);

        assertThat(request.unusable(values)).contains("json:/a");
        assertThatThrownBy(() -> request.fill(values)).isInstanceOf(IllegalArgumentException.class);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {request: '/orders/{key}'}                     | a method and a path
            {request: 'GET https://pg.example/{key}'}      | a method and a path
            {request: 'GTE /{key}'}                        | did you mean 'GET'?
            {request: 'GET /{orderId}'}                    | the braces name nothing
            {request: 'GET /{path:di}'}                    | unknown path variable
            {request: 'GET /{key'}                         | braces in pairs
            {request: 'GET /a b/{key}'}                    | percent-encoded
            {request: 'GET /../{key}'}                     | no dot segment
            {request: 'GET /', json: {a: b}}               | has no body
            {request: 'POST /', json: {}, form: {}}        | one body
            {request: 'POST /', json: '{"a": 1}'}          | as YAML
            {request: 'POST /', json: {a: {key}}}          | has no value
            {request: 'POST /', json: &a [*a]}             | nested more than
            {request: 'POST /', headers: {Host: a}}        | is not passed on
            """)
    void refusesATemplateThatCannotWork(String yaml, String cause) {
        assertThatThrownBy(() -> request(yaml)).hasMessageContaining(cause);
    }

    private static RequestTemplate request(String yaml) {
        return SampleYaml.read(yaml, value -> READER.request(value.section()));
    }

    private static Message fill(String yaml, String body) {
        RequestTemplate request = request(yaml);
        return request.fill(pick(request, body));
    }

    /** By way of the stored form, as another replica would have them. */
    private static TemplateValues pick(RequestTemplate request, String body) {
        TemplateValues picked = TemplateValues.pick(call(body), Selectors.parse("json:/key"), request.placeholders());
        return TemplateValues.fromJson(new JsonObject(picked.toJson().encode()));
    }

    private static Message call(String body) {
        MultiMap headers =
                MultiMap.caseInsensitiveMultiMap().add("Order", PercentEncoding.octets("주", StandardCharsets.UTF_8));
        return new Message(HttpMethod.POST, "/pay", headers, Buffer.buffer(body), null, Map.of("id", "9"));
    }
}
