package dev.sluice.policy.parse;

import dev.sluice.policy.model.Secret;
import dev.sluice.policy.syntax.Units;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.UnrecoverableKeyException;
import java.security.cert.Certificate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.List;

/** Turns a PKCS #12 file into PEM text, so that the rest of Sluice knows one form of client certificate. */
final class Pkcs12Converter {
    private Pkcs12Converter() {}

    /** Throws an {@link IllegalArgumentException} that names the cause. */
    static PemPair convert(byte[] file, String password) {
        try {
            KeyStore store = KeyStore.getInstance("PKCS12");
            store.load(new ByteArrayInputStream(file), password.toCharArray());
            String alias = onlyKey(store);
            StringBuilder chain = new StringBuilder();
            for (Certificate certificate : store.getCertificateChain(alias)) {
                chain.append(pem("CERTIFICATE", certificate.getEncoded()));
            }
            byte[] key = store.getKey(alias, password.toCharArray()).getEncoded();
            return new PemPair(chain.toString(), new Secret(pem("PRIVATE KEY", key)));
        } catch (IOException | GeneralSecurityException e) {
            boolean locked =
                    e instanceof UnrecoverableKeyException || e.getCause() instanceof UnrecoverableKeyException;
            throw new IllegalArgumentException(
                    locked ? passwordFault(password) : "the file is not PKCS #12 (.p12 or .pfx), or is damaged", e);
        }
    }

    private static String passwordFault(String password) {
        if (password.isEmpty()) {
            return "the file needs a password; give it in 'password'";
        }
        return StandardCharsets.US_ASCII.newEncoder().canEncode(password)
                ? "wrong password: 'password' does not open the file"
                : "'password' is wrong, or Java cannot use it because it is not ASCII; export the file with another";
    }

    private static String onlyKey(KeyStore store) throws GeneralSecurityException {
        List<String> keys = new ArrayList<>();
        for (String alias : Collections.list(store.aliases())) {
            if (store.entryInstanceOf(alias, KeyStore.PrivateKeyEntry.class)
                    && store.getCertificateChain(alias) != null) {
                keys.add(alias);
            }
        }
        if (keys.size() != 1) {
            throw Units.expected("one private key with its certificate, but the file has " + keys.size());
        }
        return keys.get(0);
    }

    private static String pem(String label, byte[] der) {
        return "-----BEGIN " + label + "-----\n" + Base64.getMimeEncoder().encodeToString(der) + "\n-----END " + label
                + "-----\n";
    }
}
