package dev.sluice.cli;

import dev.sluice.demo.Demo;
import dev.sluice.demo.DemoPolicy;
import dev.sluice.transport.netty.BufferPool;
import io.quarkus.runtime.Quarkus;
import io.quarkus.runtime.annotations.QuarkusMain;
import java.io.IOException;
import java.util.List;

/** The entry point. Bad arguments, settings and policies are reported here, before Quarkus would answer with a stack trace. */
@QuarkusMain
public final class Main {

    public static void main(String... args) {
        // Of the commands, only the demo goes on to serve.
        boolean demo = args.length > 0;
        if (demo) {
            new Commands(System.out, System.err).run(args).ifPresent(System::exit);
        }
        BufferPool.configure();
        ProcessSettings settings = new ProcessSettings();
        List<String> errors = settings.errors();
        errors.forEach(System.err::println);
        if (!errors.isEmpty()) {
            System.exit(ExitCode.BAD_INPUT);
        }
        if (!demo) {
            new PolicyFiles(System.out, System.err)
                    .readToServe(settings.policyFile())
                    .ifPresentOrElse(
                            policy -> settings.drainWarning(policy).ifPresent(System.err::println),
                            () -> System.exit(ExitCode.BAD_INPUT));
        }
        settings.normalizeDurations();
        if (demo) {
            demo();
        } else {
            Quarkus.run();
        }
    }

    private static void demo() {
        try {
            DemoPolicy.install();
        } catch (IOException e) {
            System.err.println("sluice: the demo needs a writable temporary folder and a loopback port: " + e);
            System.exit(ExitCode.BAD_INPUT);
        }
        Quarkus.run(Demo.class);
    }
}
