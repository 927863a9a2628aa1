package dev.sluice.cli;

import dev.sluice.policy.model.Policy;
import dev.sluice.policy.parse.PolicyReader;
import dev.sluice.policy.yaml.PolicyException;
import java.io.File;
import java.io.PrintStream;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Opens the policy file that a command names, and tells the user what is wrong with it. */
final class PolicyFiles {
    private static final String FIRST_POLICY = """
            Write one like this, or set SLUICE_CONFIG to yours:

            upstreams:
              pg:
                url: https://api.pg.example
                limits: [50/s, 1000/min]

            Then call http://127.0.0.1:8080/pg/... in place of the partner. 'sluice demo' needs no policy.
            """;

    private final PrintStream out;
    private final PrintStream err;

    PolicyFiles(PrintStream out, PrintStream err) {
        this.out = out;
        this.err = err;
    }

    /** The policy with its secrets, for serving. Empty after its errors have been printed. */
    Optional<Policy> readToServe(String file) {
        Optional<Policy> policy = open(file, PolicyReader::read);
        if (policy.isEmpty() && !new File(file).exists()) {
            err.print(FIRST_POLICY);
        }
        return policy;
    }

    int check(String file) {
        Optional<List<String>> warnings = open(file, PolicyReader::check);
        warnings.ifPresent(lines -> {
            lines.forEach(err::println);
            out.println(file + ": ok");
        });
        return warnings.isPresent() ? ExitCode.OK : ExitCode.BAD_INPUT;
    }

    /** Empty after the errors have been printed. */
    <T> Optional<T> open(String file, Function<Path, T> reader) {
        try {
            return Optional.of(reader.apply(Path.of(file)));
        } catch (InvalidPathException e) {
            err.println(file + ": this name cannot be opened in the current locale; set LANG=C.UTF-8");
        } catch (PolicyException e) {
            err.println(e.getMessage());
        }
        return Optional.empty();
    }
}
