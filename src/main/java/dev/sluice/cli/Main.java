package dev.sluice.cli;

import dev.sluice.demo.Demo;
import dev.sluice.demo.DemoPolicy;
import io.netty.buffer.PooledByteBufAllocator;
import io.quarkus.runtime.Quarkus;
import io.quarkus.runtime.annotations.QuarkusMain;
import java.io.IOException;
import java.util.List;

/** The entry point. All that can be refused is refused here, before Quarkus would answer with a stack trace. */
@QuarkusMain
public final class Main {

    public static void main(String... args) {
        Commands commands = new Commands(System.out, System.err);
        boolean demo = List.of(args).equals(List.of("demo"));
        if (args.length > 0 && !demo) {
            System.exit(commands.run(List.of(args)));
        }
        sizeBufferPool();
        Settings settings = new Settings();
        List<String> errors = settings.errors();
        errors.forEach(System.err::println);
        if (!errors.isEmpty() || !(demo || commands.canServe(settings.policyFile()))) {
            System.exit(Commands.REFUSED);
        }
        settings.respellDurations();
        if (demo) {
            demo();
        } else {
            Quarkus.run();
        }
    }

    /**
     * Netty's pool grows by 512 KiB: its own 4 MiB take long to clear at start-up, and Quarkus's 64 KiB would be
     * allocated anew for each large read. Netty reads the property once, so that must happen before Quarkus sets it.
     */
    private static void sizeBufferPool() {
        System.getProperties().putIfAbsent("io.netty.allocator.maxOrder", "6");
        PooledByteBufAllocator.defaultMaxOrder();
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
}
