package dev.sluice.policy.parse;

import dev.sluice.policy.yaml.FileSnapshot;
import dev.sluice.policy.yaml.ParseContext;
import dev.sluice.policy.yaml.PolicyFindings;
import dev.sluice.policy.yaml.SecretResolver;
import dev.sluice.policy.yaml.YamlDocument;
import dev.sluice.policy.yaml.YamlValue;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Function;

/** Runs one reader on a small document, which is the value of the key {@code it}. */
final class SampleYaml {
    private SampleYaml() {}

    static <T> T read(String yaml, Function<YamlValue, T> reader) {
        PolicyFindings findings = new PolicyFindings("sample.yaml");
        SecretResolver secrets = new SecretResolver(
                Path.of("sample.yaml"), Map.of("SECRET", "p{a}ss}", "PIN", "1234"), new FileSnapshot());
        ParseContext context = new ParseContext(findings, secrets, true);
        byte[] document = ("it: " + yaml).getBytes(StandardCharsets.UTF_8);
        T read = reader.apply(new YamlValue(context, YamlDocument.parse(document, findings), "", 1)
                .section()
                .get("it"));
        context.conclude();
        return read;
    }
}
