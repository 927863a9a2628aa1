package dev.sluice.telemetry.tracing;

import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.eclipse.microprofile.config.Config;

/**
 * The standard {@code OTEL_*} variables.
 *
 * @param endpoint the whole URL that spans are posted to
 * @param headers sent with every export; they may hold a secret
 * @param resource the attributes of this process
 * @param parentBased whether a call with a {@code traceparent} follows its sampled flag
 * @param ratio the fraction of the other calls that is traced
 */
public record TracingSettings(
        URI endpoint,
        OtlpProtocol protocol,
        Map<String, String> headers,
        Map<String, String> resource,
        boolean parentBased,
        double ratio) {
    private static final String GRPC_METHOD = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";
    private static final Pattern BAD_ESCAPE = Pattern.compile("%(?!\\p{XDigit}{2})");
    private static final int GRPC_PORT = 4317;

    public enum OtlpProtocol {
        GRPC,
        HTTP_PROTOBUF,
        HTTP_JSON
    }

    /** Empty while tracing is off. Throws an {@link IllegalArgumentException} that names the variable but not its value. */
    public static Optional<TracingSettings> read(Config config) {
        Function<String, Optional<String>> variables =
                name -> config.getOptionalValue(name.toLowerCase(Locale.ROOT).replace('_', '.'), String.class)
                        .map(String::strip)
                        .filter(text -> !text.isEmpty());
        Function<String, Optional<String>> exporter = name -> variables
                .apply("OTEL_EXPORTER_OTLP_TRACES_" + name)
                .or(() -> variables.apply("OTEL_EXPORTER_OTLP_" + name));
        Optional<String> address = exporter.apply("ENDPOINT");
        if (address.isEmpty()
                || variables.apply("OTEL_SDK_DISABLED").orElse("").equalsIgnoreCase("true")
                || variables.apply("OTEL_TRACES_EXPORTER").orElse("").equalsIgnoreCase("none")) {
            return Optional.empty();
        }
        URI url = url(address.get());
        OtlpProtocol protocol =
                protocol(exporter.apply("PROTOCOL").orElse(url.getPort() == GRPC_PORT ? "grpc" : "http/protobuf"));
        if (protocol == OtlpProtocol.GRPC) {
            url = url.resolve(GRPC_METHOD);
        } else if (variables.apply("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT").isEmpty()) {
            url = url.resolve(url.getRawPath().replaceFirst("/?$", "/v1/traces"));
        }
        Map<String, String> resource = pairs("OTEL_RESOURCE_ATTRIBUTES", variables.apply("OTEL_RESOURCE_ATTRIBUTES"));
        variables.apply("OTEL_SERVICE_NAME").ifPresent(name -> resource.put("service.name", name));
        String sampler = variables
                .apply("OTEL_TRACES_SAMPLER")
                .orElse("parentbased_always_on")
                .toLowerCase(Locale.ROOT);
        return Optional.of(new TracingSettings(
                url,
                protocol,
                pairs("OTEL_EXPORTER_OTLP_HEADERS", exporter.apply("HEADERS")),
                resource,
                sampler.startsWith("parentbased_"),
                ratio(
                        sampler.replaceFirst("^parentbased_", ""),
                        variables.apply("OTEL_TRACES_SAMPLER_ARG").orElse("1"))));
    }

    private static URI url(String text) {
        try {
            URI url = new URI(text);
            if (text.matches("https?://[^/@?#]+(/[^?#]*)?")) {
                return url;
            }
        } catch (URISyntaxException quotesTheValue) {
            // Reported below.
        }
        throw expected("OTEL_EXPORTER_OTLP_ENDPOINT", "a URL such as http://collector:4318, with no password or query");
    }

    private static OtlpProtocol protocol(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "grpc" -> OtlpProtocol.GRPC;
            case "http/protobuf" -> OtlpProtocol.HTTP_PROTOBUF;
            case "http/json" -> OtlpProtocol.HTTP_JSON;
            default -> throw expected("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc, http/protobuf or http/json");
        };
    }

    private static double ratio(String sampler, String argument) {
        return switch (sampler) {
            case "always_on" -> 1;
            case "always_off" -> 0;
            case "traceidratio" -> {
                if (!argument.matches("0?\\.\\d+|0|1(\\.0*)?")) {
                    throw expected("OTEL_TRACES_SAMPLER_ARG", "a number from 0 to 1");
                }
                yield Double.parseDouble(argument);
            }
            default ->
                throw expected(
                        "OTEL_TRACES_SAMPLER", "always_on, always_off or traceidratio, with or without parentbased_");
        };
    }

    private static Map<String, String> pairs(String variable, Optional<String> text) {
        Map<String, String> pairs = new LinkedHashMap<>();
        for (String pair : text.stream()
                .flatMap(all -> Stream.of(all.split(",")))
                .filter(one -> !one.isBlank())
                .toList()) {
            int equals = pair.indexOf('=');
            if (equals < 1 || BAD_ESCAPE.matcher(pair).find()) {
                throw expected(variable, "name=value pairs with commas between, and %25 for a % in a value");
            }
            pairs.put(
                    pair.substring(0, equals).strip(),
                    URLDecoder.decode(pair.substring(equals + 1).strip().replace("+", "%2B"), StandardCharsets.UTF_8));
        }
        return pairs;
    }

    private static IllegalArgumentException expected(String variable, String what) {
        return new IllegalArgumentException(variable + ": expected " + what);
    }
}
