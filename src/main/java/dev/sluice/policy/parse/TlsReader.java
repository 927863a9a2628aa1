package dev.sluice.policy.parse;

import dev.sluice.policy.model.Endpoint;
import dev.sluice.policy.model.Secret;
import dev.sluice.policy.model.ServerCertificate;
import dev.sluice.policy.syntax.Units;
import dev.sluice.policy.yaml.YamlSection;
import dev.sluice.policy.yaml.YamlValue;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.PemKeyCertOptions;
import java.io.ByteArrayInputStream;
import java.nio.charset.StandardCharsets;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.X509KeyManager;
import org.jspecify.annotations.Nullable;

/** Reads {@code tls} and tries its files, so that half a rotation never replaces a working pair. */
final class TlsReader {
    private static final Pattern CERTIFICATE =
            Pattern.compile("-----BEGIN CERTIFICATE-----[^-]*+(-----END CERTIFICATE-----)?");

    private TlsReader() {}

    /** An upstream's {@code tls}. */
    static Endpoint.Tls read(YamlValue value) {
        YamlSection tls = value.section();
        YamlValue caFile = tls.get("ca");
        YamlValue certFile = tls.get("cert");
        YamlValue keyFile = tls.get("key");
        YamlValue pkcs12File = tls.get("pkcs12");
        YamlValue password = tls.get("password");
        if (pkcs12File.present() && (certFile.present() || keyFile.present())) {
            pkcs12File.error("takes the place of 'cert' and 'key'; give one or the other");
        } else if (certFile.present() != keyFile.present()) {
            value.error("mutual TLS needs both 'cert' and 'key'");
        }
        if (password.present() && !pkcs12File.present()) {
            password.error("is the password of a 'pkcs12' file; a PEM key must have no passphrase");
        }
        String ca = caFile.secret(name -> certificates(pem(caFile, name)));
        PemPair pair = pkcs12File.present() ? pkcs12(pkcs12File, password) : pemFiles(certFile, keyFile);
        return pair == null
                ? new Endpoint.Tls(ca, null, null, null)
                : new Endpoint.Tls(
                        ca, pair.cert(), pair.key(), expiry(pkcs12File.present() ? pkcs12File : certFile, pair.cert()));
    }

    /** The top-level {@code tls}; null if there is none. */
    static @Nullable ServerCertificate readServer(YamlValue value) {
        YamlSection tls = value.section();
        YamlValue certFile = tls.require("cert");
        PemPair pair = pemFiles(certFile, tls.require("key"));
        return pair == null ? null : new ServerCertificate(pair.cert(), pair.key(), expiry(certFile, pair.cert()));
    }

    private static @Nullable PemPair pemFiles(YamlValue certFile, YamlValue keyFile) {
        String cert = certFile.secret(name -> certificates(pem(certFile, name)));
        Secret key = keyFile.secret(name -> new Secret(pem(keyFile, name)));
        if (cert == null || key == null) {
            return null;
        }
        checkPair(keyFile, cert, key);
        return new PemPair(cert, key);
    }

    private static @Nullable PemPair pkcs12(YamlValue file, YamlValue password) {
        String text = password.present() ? password.secret(typed -> typed) : "";
        // Without its secrets, check can still tell whether the file is there.
        PemPair pair = file.secret(name -> {
            byte[] bytes = file.bytes(name);
            return text == null ? null : Pkcs12Converter.convert(bytes, text);
        });
        if (pair != null) {
            checkPair(file, pair.cert(), pair.key());
        }
        return pair;
    }

    /** Expiry is only a warning, since one partner's old certificate must not keep a replica from starting. */
    private static Instant expiry(YamlValue source, String pem) {
        Instant expires = parse(pem).get(0).getNotAfter().toInstant();
        if (expires.isBefore(Instant.now())) {
            source.warn("the certificate expired at " + expires);
        }
        return expires;
    }

    /** A {@code ${...}} may already have put the PEM text in place of a file's name. */
    private static String pem(YamlValue value, String text) {
        return text.contains("-----BEGIN ") ? text : value.file(text);
    }

    private static String certificates(String pem) {
        if (parse(pem).isEmpty()) {
            throw Units.expected("a PEM file with BEGIN CERTIFICATE");
        }
        return pem;
    }

    private static List<X509Certificate> parse(String pem) {
        List<X509Certificate> certificates = new ArrayList<>();
        try {
            for (Matcher block = CERTIFICATE.matcher(pem); block.find(); ) {
                certificates.add((X509Certificate) CertificateFactory.getInstance("X.509")
                        .generateCertificate(
                                new ByteArrayInputStream(block.group().getBytes(StandardCharsets.US_ASCII))));
            }
        } catch (CertificateException e) {
            throw new IllegalArgumentException("a certificate in the file is damaged or cut short", e);
        }
        return certificates;
    }

    private static void checkPair(YamlValue keyFile, String cert, Secret key) {
        try {
            var keys =
                    new PemKeyCertOptions().setCertValue(Buffer.buffer(cert)).setKeyValue(Buffer.buffer(key.reveal()));
            if (!belongTogether(keys)) {
                keyFile.error("is not the key of the first certificate in 'cert'");
            }
        } catch (Exception e) {
            keyFile.error("expected a PEM file with an RSA or EC private key that has no passphrase");
        }
    }

    private static boolean belongTogether(PemKeyCertOptions keys) throws Exception {
        KeyStore store = keys.loadKeyStore(null);
        String alias = store.aliases().nextElement();
        PrivateKey key = ((X509KeyManager) keys.getKeyManagerFactory(null).getKeyManagers()[0]).getPrivateKey(alias);
        Signature signature =
                Signature.getInstance(key.getAlgorithm().equals("EC") ? "SHA256withECDSA" : "SHA256withRSA");
        signature.initSign(key);
        byte[] signed = signature.sign();
        signature.initVerify(store.getCertificate(alias).getPublicKey());
        return signature.verify(signed);
    }
}
