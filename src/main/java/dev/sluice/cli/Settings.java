package dev.sluice.cli;

import dev.sluice.policy.Policies;
import dev.sluice.policy.Units;
import io.smallrye.config.SmallRyeConfigBuilder;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.eclipse.microprofile.config.Config;

/** The process settings, tried before Quarkus starts: some are first used at shutdown or when Redis fails. */
final class Settings {
    private record Rule(String setting, Consumer<String> parser) {}

    private static final String DEADLINE = "sluice.redis.deadline";
    private static final String OPEN_FOR = "sluice.redis.breaker.open-for";
    private static final List<Rule> RULES = List.of(
            new Rule("sluice.proxy.port", Settings::port),
            new Rule("sluice.admin.port", Settings::port),
            new Rule("sluice.drain-timeout", Units::duration),
            new Rule("sluice.caller-timeout", Settings::someTime),
            new Rule("sluice.max-buffer", Units::size),
            new Rule("sluice.l1.size", Units::size),
            new Rule("sluice.record-memory", Units::size),
            new Rule("sluice.assume.replicas", Settings::count),
            new Rule("quarkus.redis.hosts", Settings::redisUrls),
            new Rule("quarkus.redis.cache.hosts", Settings::redisUrls),
            new Rule(DEADLINE, Settings::someTime),
            new Rule(OPEN_FOR, Settings::someTime),
            new Rule("sluice.redis.breaker.calls", Settings::count),
            new Rule("sluice.redis.breaker.failure-ratio", Settings::ratio));

    /** Looks where Quarkus will: system properties, the environment, .env and config/application.properties. */
    private final Config config = new SmallRyeConfigBuilder()
            .addDefaultSources()
            .addDefaultInterceptors()
            .build();

    String policyFile() {
        return config.getOptionalValue(Policies.SETTING, String.class).orElse(Policies.DEFAULT_FILE);
    }

    /** One line for each bad value, which names its environment variable. */
    List<String> errors() {
        return RULES.stream().flatMap(rule -> error(rule).stream()).toList();
    }

    /** Quarkus converts these two itself, and knows fewer spellings than the policy file does. */
    void respellDurations() {
        for (String setting : List.of(DEADLINE, OPEN_FOR)) {
            config.getOptionalValue(setting, String.class)
                    .ifPresent(text ->
                            System.setProperty(setting, Units.duration(text).toMillis() + "ms"));
        }
    }

    private Optional<String> error(Rule rule) {
        try {
            config.getOptionalValue(rule.setting, String.class).ifPresent(rule.parser);
            return Optional.empty();
        } catch (IllegalArgumentException e) {
            String variable = rule.setting.toUpperCase(Locale.ROOT).replaceAll("[.-]", "_");
            return Optional.of("sluice: " + variable + ": " + e.getMessage());
        }
    }

    private static void port(String text) {
        require(
                !text.startsWith("tcp://"),
                "a port; Kubernetes set this for a Service, so turn enableServiceLinks off");
        require(text.strip().matches("\\d{1,5}") && Integer.parseInt(text.strip()) <= 65_535, "a port, up to 65535");
    }

    private static void count(String text) {
        require(text.strip().matches("[1-9]\\d{0,8}"), "a whole number, at least 1");
    }

    // Quarkus would quote a bad URL, with its password.
    private static void redisUrls(String text) {
        require(
                Stream.of(text.split(",")).map(String::strip).allMatch(Settings::isRedisUrl),
                "URLs such as redis://host:6379, with commas between; a password can go in QUARKUS_REDIS_PASSWORD");
    }

    private static boolean isRedisUrl(String text) {
        try {
            return new URI(text).isAbsolute() && text.matches("(rediss?|unix)://.+");
        } catch (URISyntaxException e) {
            return false;
        }
    }

    private static void ratio(String text) {
        require(text.strip().matches("[\\d.]+ ?%") && Units.percent(text) > 0, "a percentage above 0%, such as 50%");
    }

    private static void someTime(String text) {
        require(!Units.duration(text).isZero(), "at least 1ms");
    }

    private static void require(boolean holds, String expected) {
        if (!holds) {
            throw new IllegalArgumentException("expected " + expected);
        }
    }
}
