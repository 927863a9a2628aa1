package dev.sluice.policy.parse;

import dev.sluice.policy.model.Caller;
import dev.sluice.policy.model.Operator;
import dev.sluice.policy.model.Policy;
import dev.sluice.policy.model.Secret;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.syntax.HeaderSyntax;
import dev.sluice.policy.syntax.Units;
import dev.sluice.policy.yaml.FileSnapshot;
import dev.sluice.policy.yaml.ParseContext;
import dev.sluice.policy.yaml.PolicyException;
import dev.sluice.policy.yaml.PolicyFindings;
import dev.sluice.policy.yaml.SecretResolver;
import dev.sluice.policy.yaml.YamlDocument;
import dev.sluice.policy.yaml.YamlSection;
import dev.sluice.policy.yaml.YamlValue;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;

/** Reads a policy file. Every method throws a {@link PolicyException} with all that is wrong with it. */
public final class PolicyReader {
    private static final Pattern UPSTREAM_NAME = Pattern.compile("[A-Za-z0-9_][A-Za-z0-9._-]{0,63}");
    private static final Pattern CALLER_OR_OPERATOR_NAME = Pattern.compile("[\\p{L}\\p{N}_][\\p{L}\\p{N}._-]{0,63}");

    private PolicyReader() {}

    /** Reads {@code yaml} as if it were {@code sluice.yaml} in the working directory. */
    public static Policy parse(String yaml) {
        Path file = Path.of("sluice.yaml");
        PolicyFindings findings = new PolicyFindings(file.toString());
        SecretResolver secrets = new SecretResolver(file, System.getenv(), new FileSnapshot());
        return bind(yaml.getBytes(StandardCharsets.UTF_8), new ParseContext(findings, secrets, true));
    }

    public static Policy read(Path file) {
        return read(file, System.getenv(), new FileSnapshot(), true);
    }

    /** Gives the file's warnings. A value whose variable or file is not here is one of them, and no error. */
    public static List<String> check(Path file) {
        return read(file, System.getenv(), new FileSnapshot(), false).warnings();
    }

    public static Policy read(Path file, Map<String, String> environment, FileSnapshot files, boolean needsSecrets) {
        PolicyFindings findings = new PolicyFindings(file.toString());
        try {
            SecretResolver secrets = new SecretResolver(file, environment, files);
            return bind(files.read(file), new ParseContext(findings, secrets, needsSecrets));
        } catch (IOException e) {
            throw findings.fatal(1, "the file " + e.getMessage());
        }
    }

    private static Policy bind(byte[] bytes, ParseContext context) {
        YamlSection top = new YamlValue(context, YamlDocument.parse(bytes, context.findings), "", 1).section();
        top.get("version").as(Units.oneOf("1"));
        YamlValue callers = top.get("callers");
        if (callers.isEmpty()) {
            callers.error("needs at least one caller; leave it out if calls need no token");
        }
        YamlValue listed = top.require("upstreams");
        if (listed.isEmpty()) {
            listed.error("needs at least one upstream");
        }
        Map<String, YamlValue> callerEntries = callers.entries();
        InboundReader inbound = new InboundReader(callerEntries.keySet());
        Map<String, UpstreamReader> readers = new LinkedHashMap<>();
        Map<String, YamlValue> entries = listed.entries();
        entries.forEach((name, value) -> {
            if (!UPSTREAM_NAME.matcher(name).matches()) {
                value.error(
                        "a name is up to 64 of A-Z, a-z, 0-9, '_', '-' and '.', and starts with neither '.' nor '-'");
            }
            readers.put(name, new UpstreamReader(value, callers.present(), inbound));
        });
        Map<String, Upstream> upstreams = upstreams(readers);
        Map<Secret, YamlValue> taken = new HashMap<>();
        return new Policy(
                callers(callerEntries, taken, Collections.unmodifiableSet(upstreams.keySet())),
                operators(top.get("operators"), taken),
                Collections.unmodifiableMap(upstreams),
                TlsReader.readServer(top.get("tls")),
                hash(bytes),
                context.conclude());
    }

    /** In the file's order. Those with a {@code limits-of} are read last, since they depend on another. */
    private static Map<String, Upstream> upstreams(Map<String, UpstreamReader> readers) {
        Map<String, Upstream> owners = new HashMap<>();
        readers.forEach((name, reader) -> {
            if (!reader.hasLimitsOf()) {
                owners.put(name, reader.read(name, readers.keySet(), Map.of()));
            }
        });
        Map<String, Upstream> all = new LinkedHashMap<>();
        readers.forEach((name, reader) -> all.put(
                name,
                Objects.requireNonNullElseGet(owners.get(name), () -> reader.read(name, readers.keySet(), owners))));
        return all;
    }

    private static double weight(String text) {
        double weight = Units.positive(text);
        if (weight < 0.001 || weight > 1_000_000) {
            throw Units.expected("a number from 0.001 to 1000000");
        }
        return weight;
    }

    private static Map<String, Caller> callers(
            Map<String, YamlValue> listed, Map<Secret, YamlValue> taken, Set<String> upstreams) {
        Map<String, Caller> callers = new LinkedHashMap<>();
        listed.forEach((name, value) -> {
            checkName(name, value);
            YamlSection caller = value.section();
            List<Secret> tokens = tokens(caller.require("token"), taken);
            YamlValue allowed = caller.get("upstreams");
            List<String> names = allowed.listOf(10_000, upstream -> ReferenceScope.knownUpstream(upstreams, upstream));
            double weight = caller.get("weight").as(PolicyReader::weight, 1.0);
            callers.put(name, new Caller(name, tokens, allowed.present() ? Set.copyOf(names) : upstreams, weight));
        });
        return Collections.unmodifiableMap(callers);
    }

    /** A token that a caller has too is refused, since any service that held it could act as that operator. */
    private static List<Operator> operators(YamlValue listed, Map<Secret, YamlValue> taken) {
        if (listed.isEmpty()) {
            listed.error("needs at least one operator; leave it out to use only SLUICE_ADMIN_TOKEN");
        }
        List<Operator> operators = new ArrayList<>();
        listed.entries().forEach((name, value) -> {
            checkName(name, value);
            YamlSection operator = value.section();
            operators.add(new Operator(
                    name,
                    tokens(operator.require("token"), taken),
                    operator.get("read-only").as(Units::flag, false)));
        });
        return List.copyOf(operators);
    }

    private static void checkName(String name, YamlValue value) {
        if (!CALLER_OR_OPERATOR_NAME.matcher(name).matches()) {
            value.error("a name is up to 64 letters, digits, '_', '-' and '.', and starts with neither '.' nor '-'");
        }
    }

    private static List<Secret> tokens(YamlValue listed, Map<Secret, YamlValue> taken) {
        if (listed.isEmpty()) {
            listed.error("needs at least one token");
        }
        Set<Secret> tokens = new LinkedHashSet<>();
        for (YamlValue item : listed.items(16)) {
            Secret token = item.secret(text -> new Secret(HeaderSyntax.value(text)));
            if (token == null || !tokens.add(token)) {
                continue;
            }
            YamlValue other = taken.putIfAbsent(token, item);
            if (token.reveal().isEmpty()) {
                item.error("a token cannot be empty");
            } else if (other != null) {
                item.error("another caller or operator has the same token, on line " + other.line());
            }
        }
        return List.copyOf(tokens);
    }

    /** The start of what {@code sha256sum} prints, so that an operator can tell which file a replica has. */
    private static String hash(byte[] bytes) {
        try {
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes), 0, 8);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
