package dev.sluice.policy;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Reads a policy file. Every method throws a {@link PolicyException} with all that is wrong with it. */
public final class PolicyReader {
    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9_][A-Za-z0-9._-]{0,63}");
    private static final Pattern CALLER_NAME = Pattern.compile("[\\p{L}\\p{N}_][\\p{L}\\p{N}._-]{0,63}");

    private PolicyReader() {}

    /** Reads {@code yaml} as if it were {@code sluice.yaml} in the working directory. */
    public static Policy parse(String yaml) {
        Path file = Path.of("sluice.yaml");
        Findings findings = new Findings(file.toString());
        Surroundings surroundings = new Surroundings(file, System.getenv(), new Snapshot());
        return bind(yaml.getBytes(StandardCharsets.UTF_8), new Reading(findings, surroundings, true));
    }

    public static Policy read(Path file) {
        return read(file, System.getenv(), new Snapshot(), true);
    }

    /** Gives the file's warnings. A value whose variable or file is not here is one of them, and no error. */
    public static List<String> check(Path file) {
        return read(file, System.getenv(), new Snapshot(), false).warnings();
    }

    static Policy read(Path file, Map<String, String> environment, Snapshot files, boolean needsSecrets) {
        Findings findings = new Findings(file.toString());
        try {
            Surroundings surroundings = new Surroundings(file, environment, files);
            return bind(files.read(file), new Reading(findings, surroundings, needsSecrets));
        } catch (IOException e) {
            throw findings.fatal(1, "the file " + e.getMessage());
        }
    }

    private static Policy bind(byte[] bytes, Reading reading) {
        Section top = new Value(reading, Document.parse(bytes, reading.findings), "", 1).section();
        top.get("version").as(Units.oneOf("1"));
        Value callers = top.get("callers");
        Value listed = top.require("upstreams");
        if (listed.isEmpty()) {
            listed.error("needs at least one upstream");
        }
        Map<String, Upstream> upstreams = new LinkedHashMap<>();
        listed.entries().forEach((name, value) -> {
            if (!NAME.matcher(name).matches()) {
                value.error(
                        "a name is up to 64 of A-Z, a-z, 0-9, '_', '-' and '.', and starts with neither '.' nor '-'");
            }
            upstreams.put(name, new UpstreamReader(value, callers.present()).read(name));
        });
        return new Policy(
                callers(callers, Collections.unmodifiableSet(upstreams.keySet())),
                Collections.unmodifiableMap(upstreams),
                hash(bytes),
                reading.conclude());
    }

    private static Map<String, Caller> callers(Value listed, Set<String> upstreams) {
        if (listed.isEmpty()) {
            listed.error("needs at least one caller; leave it out if calls need no token");
        }
        Map<String, Caller> callers = new LinkedHashMap<>();
        Map<Secret, Value> taken = new HashMap<>();
        listed.entries().forEach((name, value) -> {
            if (!CALLER_NAME.matcher(name).matches()) {
                value.error(
                        "a name is up to 64 letters, digits, '_', '-' and '.', and starts with neither '.' nor '-'");
            }
            Section caller = value.section();
            List<Secret> tokens = tokens(caller.require("token"), taken);
            Value allowed = caller.get("upstreams");
            List<String> names = allowed.listOf(10_000, upstream -> {
                if (!upstreams.contains(upstream)) {
                    throw new IllegalArgumentException("unknown upstream; " + NearMiss.advice(upstreams, upstream));
                }
                return upstream;
            });
            callers.put(name, new Caller(name, tokens, allowed.present() ? Set.copyOf(names) : upstreams));
        });
        return Collections.unmodifiableMap(callers);
    }

    private static List<Secret> tokens(Value listed, Map<Secret, Value> taken) {
        if (listed.isEmpty()) {
            listed.error("needs at least one token");
        }
        Set<Secret> tokens = new LinkedHashSet<>();
        for (Value item : listed.items(16)) {
            Secret token = item.secret(text -> new Secret(HeaderRules.value(text)));
            if (token == null || !tokens.add(token)) {
                continue;
            }
            Value other = taken.putIfAbsent(token, item);
            if (token.reveal().isEmpty()) {
                item.error("a token cannot be empty");
            } else if (other != null) {
                item.error("another caller has the same token, on line " + other.line());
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
