package dev.sluice.cli;

import dev.sluice.core.SecretSettings;
import dev.sluice.encryption.SecretKeys;
import dev.sluice.policy.PolicyWatcher;
import dev.sluice.policy.model.Policy;
import dev.sluice.policy.syntax.Units;
import dev.sluice.postgres.PostgresUrl;
import dev.sluice.postgres.RecordsDatabase;
import dev.sluice.telemetry.tracing.TracingSettings;
import dev.sluice.transport.inbound.GracefulShutdown;
import io.smallrye.config.SmallRyeConfigBuilder;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.eclipse.microprofile.config.Config;

/** The process settings, checked before Quarkus starts, since some are first used at shutdown or when Redis fails. */
final class ProcessSettings {
    private record SettingRule(String setting, Consumer<String> parser) {}

    private static final String DEADLINE = "sluice.redis.deadline";
    private static final String OPEN_FOR = "sluice.redis.breaker.open-for";
    private static final Set<String> SECRETS = Set.of(SecretKeys.SETTING, RecordsDatabase.SETTING);

    private static final List<SettingRule> RULES = List.of(
            new SettingRule("sluice.proxy.port", ProcessSettings::port),
            new SettingRule("sluice.proxy.tls-port", ProcessSettings::port),
            new SettingRule("sluice.admin.port", ProcessSettings::port),
            new SettingRule("sluice.drain-timeout", Units::duration),
            new SettingRule("sluice.caller-timeout", ProcessSettings::positiveDuration),
            new SettingRule("sluice.max-buffer", Units::size),
            new SettingRule("sluice.l1.size", Units::size),
            new SettingRule("sluice.record-memory", Units::size),
            new SettingRule("sluice.key-memory", Units::size),
            new SettingRule(SecretKeys.SETTING, SecretKeys::split),
            new SettingRule(RecordsDatabase.SETTING, url -> PostgresUrl.parse(url)),
            new SettingRule("sluice.assume.replicas", ProcessSettings::count),
            new SettingRule("sluice.seat.timeout", ProcessSettings::seatTimeout),
            new SettingRule("quarkus.redis.hosts", ProcessSettings::redisUrls),
            new SettingRule("quarkus.redis.cache.hosts", ProcessSettings::redisUrls),
            new SettingRule(DEADLINE, ProcessSettings::positiveDuration),
            new SettingRule(OPEN_FOR, ProcessSettings::positiveDuration),
            new SettingRule("sluice.redis.breaker.calls", ProcessSettings::count),
            new SettingRule("sluice.redis.breaker.failure-ratio", ProcessSettings::ratio));

    /** Looks where Quarkus will: system properties, the environment, .env and config/application.properties. */
    private final Config config = new SmallRyeConfigBuilder()
            .addDefaultSources()
            .addDefaultInterceptors()
            .build();

    String policyFile() {
        return config.getOptionalValue(PolicyWatcher.SETTING, String.class).orElse(PolicyWatcher.DEFAULT_FILE);
    }

    /** One line for each bad value, which names its environment variable. */
    List<String> errors() {
        return Stream.concat(RULES.stream().flatMap(rule -> error(rule).stream()), tracingError().stream())
                .toList();
    }

    private Optional<String> tracingError() {
        try {
            TracingSettings.read(config);
            return Optional.empty();
        } catch (IllegalArgumentException e) {
            return Optional.of("sluice: " + e.getMessage());
        }
    }

    /** Names a route whose first attempt a shutdown could cut off, which would leave a payment's outcome unknown. */
    Optional<String> drainWarning(Policy policy) {
        Duration drain = Units.duration(
                config.getOptionalValue("sluice.drain-timeout", String.class).orElse(GracefulShutdown.DEFAULT_TIMEOUT));
        return policy.upstreams().values().stream()
                .flatMap(upstream -> upstream.allRoutes().stream()
                        .filter(route -> route.maxWait().plus(route.timeout()).compareTo(drain) > 0)
                        .map(route -> "sluice: warning: a call to " + upstream.name() + " on the route " + route.name()
                                + " can take "
                                + route.maxWait().plus(route.timeout()).toSeconds() + "s, and a shutdown waits only "
                                + drain.toSeconds() + "s. Raise SLUICE_DRAIN_TIMEOUT."))
                .findFirst();
    }

    /** Quarkus converts these two itself, and knows fewer spellings than the policy file does. */
    void normalizeDurations() {
        for (String setting : List.of(DEADLINE, OPEN_FOR)) {
            config.getOptionalValue(setting, String.class)
                    .ifPresent(text ->
                            System.setProperty(setting, Units.duration(text).toMillis() + "ms"));
        }
    }

    private Optional<String> error(SettingRule rule) {
        try {
            (SECRETS.contains(rule.setting)
                            ? SecretSettings.read(config, rule.setting)
                            : config.getOptionalValue(rule.setting, String.class))
                    .ifPresent(rule.parser);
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
                Stream.of(text.split(",")).map(String::strip).allMatch(ProcessSettings::isRedisUrl),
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

    private static void seatTimeout(String text) {
        require(Units.duration(text).toSeconds() >= 15, "at least 15s");
    }

    private static void positiveDuration(String text) {
        require(!Units.duration(text).isZero(), "at least 1ms");
    }

    private static void require(boolean holds, String expected) {
        if (!holds) {
            throw new IllegalArgumentException("expected " + expected);
        }
    }
}
