package dev.sluice.cli;

import dev.sluice.call.Bundled;
import dev.sluice.policy.PolicyException;
import dev.sluice.policy.PolicyReader;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;

/** What the command line does without serving. */
final class Commands {
    private static final int OK = 0;
    static final int REFUSED = 2;

    private static final String HELP = """
            Sluice is an egress gateway. Call http://127.0.0.1:8080/<upstream>/... in place of a partner, and it
            keeps the partner's rate limits, sends a keyed payment once, and caches reads.

            Usage:
              sluice               serve the policy file
              sluice check FILE    validate a policy without its secrets; exit 0, or 2 with every error
              sluice demo          serve beside a practice partner, with some traffic
              sluice --help        print this
              sluice --version     print the version

            Environment:
              SLUICE_CONFIG                          the policy file (sluice.yaml)
              SLUICE_PROXY_HOST, SLUICE_PROXY_PORT   proxied calls (127.0.0.1, 8080)
              SLUICE_ADMIN_HOST, SLUICE_ADMIN_PORT   health, metrics, /admin and /console (127.0.0.1, 9000)
              SLUICE_ADMIN_TOKEN                     bearer token for /admin; needed off loopback
              QUARKUS_REDIS_HOSTS                    state shared by replicas, such as redis://redis:6379;
                                                     without it, one node works from memory
            """;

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

    Commands(PrintStream out, PrintStream err) {
        this.out = out;
        this.err = err;
    }

    /** Runs a command that serves nothing, and gives its exit status. */
    int run(List<String> args) {
        List<String> rest = args.subList(1, args.size());
        if (args.contains("--help") || args.contains("-h") || args.equals(List.of("help"))) {
            out.print(HELP);
            return OK;
        } else if (args.equals(List.of("--version"))) {
            out.println("sluice " + Bundled.text("/sluice-version.txt").strip());
            return OK;
        } else if (args.get(0).equals("check")) {
            return rest.isEmpty()
                    ? usage("check needs the policy file, as in: sluice check sluice.yaml")
                    : rest.stream().mapToInt(this::check).max().orElse(OK);
        }
        return usage("cannot run '" + String.join(" ", args) + "'; to serve a policy file, name it in SLUICE_CONFIG");
    }

    boolean canServe(String file) {
        try {
            PolicyReader.read(Path.of(file));
            return true;
        } catch (InvalidPathException e) {
            return badName(file) == OK;
        } catch (PolicyException e) {
            err.println(e.getMessage());
            if (Files.notExists(Path.of(file))) {
                err.print(FIRST_POLICY);
            }
            return false;
        }
    }

    private int check(String file) {
        try {
            PolicyReader.check(Path.of(file)).forEach(err::println);
            out.println(file + ": ok");
            return OK;
        } catch (InvalidPathException e) {
            return badName(file);
        } catch (PolicyException e) {
            err.println(e.getMessage());
            return REFUSED;
        }
    }

    private int badName(String file) {
        err.println(file + ": this name cannot be opened in the current locale; set LANG=C.UTF-8");
        return REFUSED;
    }

    private int usage(String mistake) {
        err.println("sluice: " + mistake);
        err.println("Run 'sluice --help' for the commands.");
        return REFUSED;
    }
}
