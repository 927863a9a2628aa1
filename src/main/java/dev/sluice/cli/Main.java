package dev.sluice.cli;

import dev.sluice.demo.Demo;
import dev.sluice.demo.DemoPolicy;
import dev.sluice.policy.Policies;
import io.quarkus.runtime.Quarkus;
import io.quarkus.runtime.annotations.QuarkusMain;
import io.smallrye.config.SmallRyeConfigBuilder;
import java.io.IOException;
import java.util.List;

/** The entry point. All that can be refused is refused here, before Quarkus would answer with a stack trace. */
@QuarkusMain
public final class Main {

    public static void main(String... args) {
        Commands commands = new Commands(System.out, System.err);
        if (List.of(args).equals(List.of("demo"))) {
            demo();
            return;
        }
        if (args.length > 0) {
            System.exit(commands.run(List.of(args)));
        }
        if (!commands.canServe(policyFile())) {
            System.exit(Commands.REFUSED);
        }
        Quarkus.run();
    }

    private static void demo() {
        try {
            DemoPolicy.install();
        } catch (IOException e) {
            System.err.println("sluice: the demo needs a writable temporary folder and a loopback port: " + e);
            System.exit(Commands.REFUSED);
        }
        Quarkus.run(Demo.class);
    }

    /** Looks where Quarkus will: system properties, the environment, .env and config/application.properties. */
    private static String policyFile() {
        return new SmallRyeConfigBuilder()
                .addDefaultSources()
                .build()
                .getOptionalValue(Policies.SETTING, String.class)
                .orElse(Policies.DEFAULT_FILE);
    }
}
