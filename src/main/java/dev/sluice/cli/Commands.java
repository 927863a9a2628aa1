package dev.sluice.cli;

import dev.sluice.core.BundledFiles;
import dev.sluice.policy.syntax.SpellingSuggestions;
import java.io.PrintStream;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeSet;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.UnmatchedArgumentException;

/**
 * The command line's grammar. It is built by picocli's programmatic API, which needs no reflection in the native binary,
 * and only when there are arguments, so that serving starts no later for it.
 */
final class Commands {
    private final PrintStream out;
    private final PrintStream err;
    private final CommandLine parser;

    Commands(PrintStream out, PrintStream err) {
        this.out = out;
        this.err = err;
        parser = new CommandLine(root())
                .addSubcommand(check())
                .addSubcommand(withHelp(ExplainCommand.spec()))
                .addSubcommand(demo())
                .addSubcommand(help());
        // A body may be given as @FILE, which is not a file of arguments.
        parser.setExpandAtFiles(false)
                .setColorScheme(CommandLine.Help.defaultColorScheme(CommandLine.Help.Ansi.OFF))
                .setUsageHelpWidth(110);
    }

    /** Runs a command that ends by itself, and gives its exit code. Empty for {@code demo}, which serves. */
    OptionalInt run(String... args) {
        List<String> words = List.of(args);
        try {
            // Help wins over any mistake beside it.
            if (words.contains("--help") || words.contains("-h")) {
                return OptionalInt.of(printHelp(parser.getSubcommands().getOrDefault(args[0], parser)));
            }
            ParseResult parsed = parser.parseArgs(args);
            if (parsed.isVersionHelpRequested()) {
                out.println("sluice " + BundledFiles.text("/sluice-version.txt").strip());
                return OptionalInt.of(ExitCode.OK);
            }
            if (!parsed.hasSubcommand()) {
                throw new ParameterException(parser, "a command is missing");
            }
            ParseResult command = parsed.subcommand();
            return command.commandSpec().name().equals("demo") ? OptionalInt.empty() : OptionalInt.of(run(command));
        } catch (ParameterException mistake) {
            return OptionalInt.of(report(mistake));
        }
    }

    private int run(ParseResult command) {
        PolicyFiles files = new PolicyFiles(out, err);
        return switch (command.commandSpec().name()) {
            case "check" ->
                command.matchedPositionalValue(0, List.<String>of()).stream()
                        .mapToInt(files::check)
                        .max()
                        .orElseThrow();
            case "explain" -> new ExplainCommand(command).run(files, out);
            default -> printHelp(parser.getSubcommands().getOrDefault(command.matchedPositionalValue(0, ""), parser));
        };
    }

    private int printHelp(CommandLine command) {
        out.print(command.getUsageMessage());
        return ExitCode.OK;
    }

    private int report(ParameterException mistake) {
        CommandLine command = mistake.getCommandLine();
        if (mistake instanceof UnmatchedArgumentException unmatched) {
            String word = unmatched.getUnmatched().get(0).replaceFirst("=.*", "");
            Set<String> known = new TreeSet<>(command.getSubcommands().keySet());
            known.addAll(command.getCommandSpec().optionsMap().keySet());
            String otherwise = command.equals(parser) ? "; to serve a policy file, name it in SLUICE_CONFIG" : "";
            err.println("sluice: unexpected '" + word + "'"
                    + SpellingSuggestions.among(known, word)
                            .map(near -> "; did you mean '" + near + "'?")
                            .orElse(otherwise));
        } else {
            err.println("sluice: " + mistake.getMessage());
        }
        err.println("Run '" + command.getCommandSpec().qualifiedName() + " --help' for the usage.");
        return ExitCode.BAD_INPUT;
    }

    private static CommandSpec root() {
        CommandSpec root = withHelp(CommandSpec.create().name("sluice"))
                .addOption(OptionSpec.builder("--version")
                        .versionHelp(true)
                        .description("Print the version.")
                        .build());
        root.usageMessage()
                .customSynopsis(
                        "sluice                  serve the policy file",
                        "       sluice check FILE...    validate policies",
                        "       sluice explain METHOD TARGET",
                        "       sluice demo")
                .header(
                        "Sluice is an egress gateway. Call http://127.0.0.1:8080/<upstream>/... in place of a partner, and it",
                        "keeps the partner's rate limits, sends a keyed payment once, and caches reads.",
                        "")
                .footer("""

            Environment:
              SLUICE_CONFIG                          the policy file (sluice.yaml)
              SLUICE_PROXY_HOST, SLUICE_PROXY_PORT   proxied calls (127.0.0.1, 8080)
              SLUICE_ADMIN_HOST, SLUICE_ADMIN_PORT   health, metrics, /admin and /console (127.0.0.1, 9000)
              SLUICE_ADMIN_TOKEN                     bearer token for /admin; needed off loopback
              QUARKUS_REDIS_HOSTS                    state shared by replicas, such as redis://redis:6379;
                                                     without it, one node works from memory
              OTEL_EXPORTER_OTLP_ENDPOINT            where to send traces, such as http://collector:4318
            """.lines().toArray(String[]::new));
        return root;
    }

    private static CommandSpec check() {
        CommandSpec check = withHelp(CommandSpec.create().name("check"))
                .addPositional(PositionalParamSpec.builder()
                        .paramLabel("FILE")
                        .arity("1..*")
                        .required(true)
                        .type(List.class)
                        .auxiliaryTypes(String.class)
                        .description("A policy file, such as sluice.yaml.")
                        .build());
        check.usageMessage().description("Validate policies without their secrets. Exit 0, or 2 with every error.");
        return check;
    }

    private static CommandSpec demo() {
        CommandSpec demo = withHelp(CommandSpec.create().name("demo"));
        demo.usageMessage()
                .description("Serve beside a practice partner, with some traffic. It needs no policy and no Redis.");
        return demo;
    }

    private static CommandSpec help() {
        CommandSpec help = CommandSpec.create()
                .name("help")
                .addPositional(PositionalParamSpec.builder()
                        .paramLabel("COMMAND")
                        .index("0")
                        .arity("0..1")
                        .type(String.class)
                        .build());
        help.usageMessage().description("Print a command's usage.");
        return help;
    }

    private static CommandSpec withHelp(CommandSpec command) {
        return command.addOption(OptionSpec.builder("-h", "--help")
                .usageHelp(true)
                .description("Print this.")
                .build());
    }
}
