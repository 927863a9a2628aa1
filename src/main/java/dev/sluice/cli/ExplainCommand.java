package dev.sluice.cli;

import dev.sluice.explain.CallExplainer;
import dev.sluice.explain.Explanation;
import dev.sluice.policy.model.Policy;
import dev.sluice.policy.parse.PolicySource;
import dev.sluice.policy.route.UpstreamSelector;
import io.vertx.core.buffer.Buffer;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;

/** {@code sluice explain}. Its options are spelt as curl's are. */
final class ExplainCommand {
    private final ParseResult args;

    ExplainCommand(ParseResult args) {
        this.args = args;
    }

    static CommandSpec spec() {
        CommandSpec spec = CommandSpec.create()
                .name("explain")
                .addOption(OptionSpec.builder("-H", "--header")
                        .paramLabel("HEADER")
                        .type(List.class)
                        .auxiliaryTypes(String.class)
                        .description("A header, as 'Name: value'.")
                        .build())
                .addOption(text("BODY", "The body, or @FILE for a file's content.", "-d", "--data"))
                .addOption(text("NAME", "Explain it as this caller's, without a token.", "--caller"))
                .addOption(text("FILE", "The policy. Default: SLUICE_CONFIG, or sluice.yaml.", "-c", "--config"))
                .addOption(OptionSpec.builder("--json")
                        .description("Print JSON, for programs.")
                        .build())
                .addPositional(positional("0", "METHOD", "Such as POST."))
                .addPositional(
                        positional("1", "TARGET", "As the caller sends it, such as /pg/payments?a=1, or a whole URL."));
        spec.usageMessage()
                .description(
                        "Show what the policy would do with a call, with no server and no secrets.",
                        "Exit 0, 1 if the call would be refused, or 2 if the policy or the command is wrong.");
        return spec;
    }

    int run(PolicyFiles files, PrintStream out) {
        List<Map.Entry<String, String>> headers = args.matchedOptionValue("-H", List.<String>of()).stream()
                .map(this::header)
                .toList();
        Buffer body = body(args.matchedOptionValue("-d", ""));
        String file =
                args.hasMatchedOption("-c") ? args.matchedOptionValue("-c", "") : new ProcessSettings().policyFile();
        PolicySource source = files.open(file, PolicySource::new).orElse(null);
        if (source == null) {
            return ExitCode.BAD_INPUT;
        }
        var call = new CallExplainer.TypedCall(
                args.matchedPositionalValue(0, "").toUpperCase(Locale.ROOT),
                target(source.policy(), args.matchedPositionalValue(1, "")),
                headers,
                body,
                args.hasMatchedOption("--caller") ? args.matchedOptionValue("--caller", "") : null);
        Explanation explanation;
        try {
            explanation = CallExplainer.explain(source, call);
        } catch (IllegalArgumentException e) {
            throw mistake(String.valueOf(e.getMessage()));
        }
        out.print(
                args.hasMatchedOption("--json") ? explanation.toJson().encodePrettily() + "\n" : explanation.toText());
        return explanation.refused() ? ExitCode.CALL_REFUSED : ExitCode.OK;
    }

    /** A URL that is pasted from a call to Sluice itself names none of the policy's hosts, and only its path is sent. */
    private String target(Policy policy, String typed) {
        Matcher url = Pattern.compile("(?is)https?://([^/?]*)(/.*)").matcher(typed);
        if (url.matches()) {
            return new UpstreamSelector(policy).byAuthority(url.group(1)) == null ? url.group(2) : typed;
        }
        if (!typed.startsWith("/") && !typed.contains("://")) {
            throw mistake("TARGET begins with a slash and the upstream's name, as in /pg/payments");
        }
        return typed;
    }

    private Map.Entry<String, String> header(String typed) {
        int colon = typed.indexOf(':');
        if (colon < 1) {
            throw mistake("a header is written as -H 'Name: value'");
        }
        return Map.entry(
                typed.substring(0, colon).strip(), typed.substring(colon + 1).strip());
    }

    private Buffer body(String typed) {
        try {
            return typed.startsWith("@")
                    ? Buffer.buffer(Files.readAllBytes(Path.of(typed.substring(1))))
                    : Buffer.buffer(typed);
        } catch (IOException | InvalidPathException e) {
            throw mistake("the body's file " + typed.substring(1) + " cannot be read");
        }
    }

    private ParameterException mistake(String message) {
        return new ParameterException(args.commandSpec().commandLine(), message);
    }

    private static OptionSpec text(String label, String description, String... names) {
        return OptionSpec.builder(names)
                .paramLabel(label)
                .type(String.class)
                .description(description)
                .build();
    }

    private static PositionalParamSpec positional(String index, String label, String description) {
        return PositionalParamSpec.builder()
                .index(index)
                .paramLabel(label)
                .required(true)
                .type(String.class)
                .description(description)
                .build();
    }
}
