package dev.sluice.policy;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.impl.KeyStoreHelper;
import java.io.ByteArrayInputStream;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.List;
import java.util.regex.Pattern;

/** Reads {@code tls} and tries its files, so that half a rotation never replaces a working pair. */
final class TlsReader {
    private static final Pattern CERTIFICATE =
            Pattern.compile("-----BEGIN CERTIFICATE-----[^-]*+(-----END CERTIFICATE-----)?");

    private TlsReader() {}

    static Endpoint.Tls read(Value value) {
        Section tls = value.section();
        Value caFile = tls.get("ca");
        Value certFile = tls.get("cert");
        Value keyFile = tls.get("key");
        if (certFile.present() != keyFile.present()) {
            value.error("mutual TLS needs both 'cert' and 'key'");
        }
        String ca = caFile.secret(name -> certificates(pem(caFile, name)));
        String cert = certFile.secret(name -> certificates(pem(certFile, name)));
        Secret key = keyFile.secret(name -> new Secret(pem(keyFile, name)));
        if (cert != null && key != null) {
            checkPair(keyFile, cert, key);
        }
        return new Endpoint.Tls(ca, cert, key);
    }

    /** A {@code ${...}} may already have put the PEM text in place of a file's name. */
    private static String pem(Value value, String text) {
        return text.contains("-----BEGIN ") ? text : value.file(text);
    }

    private static String certificates(String pem) {
        List<String> blocks =
                CERTIFICATE.matcher(pem).results().map(block -> block.group()).toList();
        if (blocks.isEmpty()) {
            throw Units.expected("a PEM file with BEGIN CERTIFICATE");
        }
        try {
            for (String block : blocks) {
                CertificateFactory.getInstance("X.509")
                        .generateCertificate(new ByteArrayInputStream(block.getBytes(StandardCharsets.US_ASCII)));
            }
        } catch (CertificateException e) {
            throw new IllegalArgumentException("a certificate in the file is damaged or cut short", e);
        }
        return pem;
    }

    private static void checkPair(Value keyFile, String cert, Secret key) {
        try {
            KeyStore store = new PemKeyCertOptions()
                    .setCertValue(Buffer.buffer(cert))
                    .setKeyValue(Buffer.buffer(key.reveal()))
                    .loadKeyStore(null);
            if (!belongTogether(store)) {
                keyFile.error("is not the key of the first certificate in 'cert'");
            }
        } catch (Exception e) {
            keyFile.error("expected a PEM file with an RSA or EC private key that has no passphrase");
        }
    }

    private static boolean belongTogether(KeyStore store) throws GeneralSecurityException {
        String alias = store.aliases().nextElement();
        PrivateKey key = (PrivateKey) store.getKey(alias, KeyStoreHelper.DUMMY_PASSWORD.toCharArray());
        Signature signature =
                Signature.getInstance(key.getAlgorithm().equals("EC") ? "SHA256withECDSA" : "SHA256withRSA");
        signature.initSign(key);
        byte[] signed = signature.sign();
        signature.initVerify(store.getCertificate(alias).getPublicKey());
        return signature.verify(signed);
    }
}
