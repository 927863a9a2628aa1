package dev.sluice.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A private certificate authority, made with {@code openssl}. */
public final class Authority {
    private static final String NEW =
            "openssl req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 ";

    private final Path folder;

    /** The contents of two PEM files. */
    public record Identity(String cert, String key) {}

    public Authority(Path folder) throws IOException {
        this.folder = Files.createDirectories(folder);
        make("ca", "");
    }

    public String cert() throws IOException {
        return Files.readString(folder.resolve("ca.crt"));
    }

    /** Issues a certificate for a name such as {@code DNS:localhost}. */
    public Identity issue(String commonName, String altName) throws IOException {
        return make(
                commonName,
                " -CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=" + altName);
    }

    private Identity make(String name, String options) throws IOException {
        String command = NEW + "-subj /CN=%s -keyout %1$s.key -out %1$s.crt".formatted(name) + options;
        Process openssl = new ProcessBuilder(command.split(" ", -1))
                .directory(folder.toFile())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        assertThat(openssl.onExit().join().exitValue()).as(command).isZero();
        return new Identity(
                Files.readString(folder.resolve(name + ".crt")), Files.readString(folder.resolve(name + ".key")));
    }
}
