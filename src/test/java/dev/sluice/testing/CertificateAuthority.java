package dev.sluice.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.net.PemKeyCertOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A private certificate authority, made with {@code openssl}. */
public final class CertificateAuthority {
    private static final String NEW =
            "openssl req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 ";

    private final Path folder;

    /** The contents of two PEM files. */
    public record Identity(String cert, String key) {
        /** For a server that shows this certificate and offers HTTP/2. */
        public HttpServerOptions serverOptions() {
            return new HttpServerOptions()
                    .setSsl(true)
                    .setUseAlpn(true)
                    .setKeyCertOptions(new PemKeyCertOptions()
                            .setCertValue(Buffer.buffer(cert))
                            .setKeyValue(Buffer.buffer(key)));
        }
    }

    public CertificateAuthority(Path folder) throws IOException {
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

    /** Like {@link #issue}, but it expires at the moment that it is made. */
    public Identity issueExpired(String commonName, String altName) throws IOException {
        issue(commonName, altName);
        run("openssl req -new -key %1$s.key -subj /CN=%1$s -addext subjectAltName=%2$s -out %1$s.csr"
                .formatted(commonName, altName));
        run("openssl x509 -req -in %1$s.csr -copy_extensions copy -CA ca.crt -CAkey ca.key -days 0 -out %1$s.crt"
                .formatted(commonName));
        return read(commonName);
    }

    /** An identity that was issued before, as a PKCS #12 file. */
    public Path pkcs12(String commonName, String password) throws IOException {
        run("openssl pkcs12 -export -in %1$s.crt -inkey %1$s.key -certfile ca.crt -out %1$s.p12 -passout pass:%2$s"
                .formatted(commonName, password));
        return folder.resolve(commonName + ".p12").toAbsolutePath();
    }

    private Identity make(String name, String options) throws IOException {
        run(NEW + "-subj /CN=%s -keyout %1$s.key -out %1$s.crt".formatted(name) + options);
        return read(name);
    }

    private void run(String command) throws IOException {
        Process openssl = new ProcessBuilder(command.split(" ", -1))
                .directory(folder.toFile())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        assertThat(openssl.onExit().join().exitValue()).as(command).isZero();
    }

    private Identity read(String name) throws IOException {
        return new Identity(
                Files.readString(folder.resolve(name + ".crt")), Files.readString(folder.resolve(name + ".key")));
    }
}
