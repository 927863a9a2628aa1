package dev.sluice.policy.parse;

import static dev.sluice.policy.parse.SamplePolicies.withUpstream;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.policy.model.Endpoint;
import dev.sluice.policy.model.Secret;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.yaml.FileSnapshot;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A policy among real files: secrets, certificates and encodings. */
class PolicyFilesTest {
    @TempDir
    Path folder;

    @Test
    void readsVariablesAndFilesButNotWhatTheyHold() throws IOException {
        Files.writeString(folder.resolve("secret"), "\ufeffa${B}$1\r\n");

        Upstream pg = read("headers:\n  A: Basic ${file:secret} ${B}", Map.of("B", "b"));

        assertThat(pg.endpoint().headers()).containsEntry("A", new Secret("Basic a${B}$1 b"));
    }

    @Test
    void showsTheReferenceAndNeverItsValue() {
        assertThatThrownBy(() ->
                        read("timeout: ${T}\nlimits: ['${T}']\nroutes: [{match: '${T} /'}]", Map.of("T", "hunter2")))
                .hasMessageContaining("'${T}'")
                .hasMessageNotContaining("hunter2")
                .hasMessageNotContaining("HUNTER2");
    }

    @Test
    void refusesAnEmptySecret() throws IOException {
        Files.writeString(folder.resolve("secret"), "\n");

        assertThatThrownBy(() -> read("headers:\n  A: Basic ${file:secret}", Map.of()))
                .hasMessageContaining("is empty");
    }

    @Test
    void checkNeedsNoSecretsYetFindsOtherErrors() throws IOException {
        String yaml = "upstreams:\n  pg:\n    url: ${SLUICE_TEST_UNSET}\n    tls: {ca: ca.pem}\n";
        Path file = Files.writeString(folder.resolve("sluice.yaml"), yaml);
        assertThat(PolicyReader.check(file)).hasSize(2).allMatch(warning -> warning.contains("not checked"));

        Files.writeString(file, yaml + "    retires: 2");
        assertThatThrownBy(() -> PolicyReader.check(file)).hasMessageContaining("did you mean 'retries'?");
    }

    @Test
    void namesWhyAFileCannotBeRead() throws IOException {
        Path file = folder.resolve("sluice.yaml");
        assertThatThrownBy(() -> PolicyReader.read(file)).hasMessage(file + ":1: the file does not exist");
        assertThatThrownBy(() -> PolicyReader.read(folder)).hasMessageEndingWith("is a folder");

        Files.writeString(file, withUpstream("# 결제"), Charset.forName("EUC-KR"));
        assertThatThrownBy(() -> PolicyReader.read(file)).hasMessageContaining(":4: the file is not UTF-8");

        Files.writeString(file, withUpstream("# " + "x".repeat(1 << 20)));
        assertThatThrownBy(() -> PolicyReader.read(file)).hasMessageEndingWith("is larger than 1MiB");
    }

    @ParameterizedTest
    @ValueSource(strings = {"rsa:2048", "ec -pkeyopt ec_paramgen_curve:prime256v1"})
    void takesOnlyAKeyThatFitsItsCertificate(String kind) throws Exception {
        makePair("a", kind);
        makePair("b", kind);
        String certificate = Files.readString(folder.resolve("a.crt"));
        Files.writeString(folder.resolve("cut.crt"), certificate.substring(0, 200));

        Endpoint.Tls tls = read("tls: {ca: b.crt, cert: a.crt, key: '${file:a.key}'}", Map.of())
                .endpoint()
                .tls();

        assertThat(tls.cert()).isEqualTo(certificate.strip());
        assertThatThrownBy(() -> read("tls: {cert: a.crt, key: b.key}", Map.of()))
                .hasMessageContaining("is not the key of");
        assertThatThrownBy(() -> read("tls: {cert: a.crt, key: a.crt}", Map.of()))
                .hasMessageContaining("private key");
        assertThatThrownBy(() -> read("tls: {cert: a.crt}", Map.of())).hasMessageContaining("both 'cert' and 'key'");
        assertThatThrownBy(() -> read("tls: {ca: cut.crt}", Map.of())).hasMessageContaining("cut short");
    }

    private void makePair(String name, String kind) throws Exception {
        String command =
                "openssl req -x509 -nodes -subj /CN=%s -keyout %1$s.key -out %1$s.crt -newkey %s".formatted(name, kind);
        Process openssl = new ProcessBuilder(command.split(" ", -1))
                .directory(folder.toFile())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        assertThat(openssl.waitFor()).isZero();
    }

    private Upstream read(String lines, Map<String, String> environment) throws IOException {
        Path file = Files.writeString(folder.resolve("sluice.yaml"), withUpstream(lines));
        return PolicyReader.read(file, environment, new FileSnapshot(), true)
                .upstreams()
                .get("pg");
    }
}
