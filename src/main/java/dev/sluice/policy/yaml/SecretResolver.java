package dev.sluice.policy.yaml;

import dev.sluice.policy.syntax.Units;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Resolves a policy's references to environment variables and files. */
public final class SecretResolver {
    private static final Pattern REFERENCE = Pattern.compile("\\$\\$\\{|\\$\\{([^}]*+)(}?)");
    private static final Pattern VARIABLE = Pattern.compile("[A-Za-z_][A-Za-z0-9_]*");
    private static final Pattern FINAL_NEWLINE = Pattern.compile("\\r?\\n\\z");

    /** A variable or file that is not here, though it may be where the policy will run. */
    static final class Absent extends IllegalArgumentException {
        private static final long serialVersionUID = 1;

        Absent(String message) {
            super(message);
        }
    }

    private final Path policyFile;
    private final Map<String, String> environment;
    private final FileSnapshot files;

    public SecretResolver(Path policyFile, Map<String, String> environment, FileSnapshot files) {
        this.policyFile = policyFile;
        this.environment = environment;
        this.files = files;
    }

    /** Replaces each {@code ${...}}. What it puts in passes through {@code quote}, and is not searched again. */
    String interpolate(String typed, UnaryOperator<String> quote) {
        Matcher reference = REFERENCE.matcher(typed);
        StringBuilder text = new StringBuilder();
        while (reference.find()) {
            reference.appendReplacement(text, "");
            text.append(
                    reference.group(1) == null ? "${" : quote.apply(resolve(reference.group(1), reference.group(2))));
            if (text.length() > 2 * FileSnapshot.MOST_BYTES) {
                throw new IllegalArgumentException("the value grows past 2MiB");
            }
        }
        return reference.appendTail(text).toString();
    }

    /** A file named relative to the policy's, which errors call {@code shown}. */
    byte[] bytes(String name, String shown) {
        try {
            return files.read(policyFile.resolveSibling(name));
        } catch (IOException e) {
            throw new Absent(shown + " " + e.getMessage());
        } catch (InvalidPathException e) {
            throw new IllegalArgumentException(shown + " has a name that this system cannot open", e);
        }
    }

    /** Like {@link #bytes}, as text without its final newline. */
    String file(String name, String shown) {
        try {
            return FINAL_NEWLINE.matcher(YamlDocument.text(bytes(name, shown))).replaceFirst("");
        } catch (IOException e) {
            throw new IllegalArgumentException(shown + " " + e.getMessage(), e);
        }
    }

    private String resolve(String inside, String closing) {
        if (!closing.isEmpty()
                && inside.startsWith("file:")
                && !inside.substring(5).isBlank()) {
            String name = inside.substring(5).strip();
            return filled(file(name, "the file " + name), "the file " + name);
        }
        if (closing.isEmpty() || !VARIABLE.matcher(inside).matches()) {
            throw Units.expected("${NAME} or ${file:PATH}; write $${ for a literal ${");
        }
        String value = environment.get(inside);
        if (value == null) {
            throw new Absent("the environment variable " + inside + " is not set");
        }
        return filled(value, "the environment variable " + inside);
    }

    // An empty secret is one that is being rewritten or was never filled in.
    private static String filled(String value, String shown) {
        if (value.isEmpty()) {
            throw new Absent(shown + " is empty");
        }
        return value;
    }
}
