package dev.sluice.policy.yaml;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.Reader;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.composer.Composer;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.parser.ParserImpl;
import org.yaml.snakeyaml.reader.ReaderException;
import org.yaml.snakeyaml.reader.StreamReader;
import org.yaml.snakeyaml.reader.UnicodeReader;
import org.yaml.snakeyaml.resolver.Resolver;

/** Turns a file into YAML's node tree, which keeps line numbers and leaves text as it was typed. */
public final class YamlDocument {
    // YAML allows tabs that do not indent, but SnakeYAML stops at these.
    private static final Pattern HARMLESS_TABS =
            Pattern.compile("(?m)^[ \\t]++(?=#|$)|^ *+-[ \\t]++|^[ -]*+[\\w.-]++:[ \\t]++|[\"'\\]}][ \\t]++(?=#|$)");
    private static final Pattern ODD_SPACE =
            Pattern.compile("(?m)^[ -]*+(?:[\\w.-]++:)?[\\u00a0\\u2000-\\u200b\\u202f\\u3000]");

    private YamlDocument() {}

    /** Throws with a message that completes "the file ...". */
    static String text(byte[] bytes) throws IOException {
        try (Reader reader = new UnicodeReader(new ByteArrayInputStream(bytes))) {
            StringWriter text = new StringWriter();
            reader.transferTo(text);
            return text.toString();
        } catch (IOException e) {
            throw new IOException("is not UTF-8 text; save it as UTF-8", e);
        }
    }

    public static Node parse(byte[] bytes, PolicyFindings findings) {
        String text;
        try {
            text = text(bytes);
        } catch (IOException e) {
            String marked = new String(bytes, StandardCharsets.UTF_8);
            throw findings.fatal(lineAt(marked, marked.indexOf('\ufffd')), "the file " + e.getMessage());
        }
        Matcher odd = ODD_SPACE.matcher(text);
        if (odd.find()) {
            throw findings.fatal(
                    lineAt(text, odd.start()),
                    "a non-breaking or wide space, in the indentation or after a key; use plain spaces");
        }
        Node root = compose(
                HARMLESS_TABS.matcher(text).replaceAll(found -> found.group().replace('\t', ' ')), findings);
        if (root == null) {
            throw findings.fatal(1, "the file is empty; a policy needs at least upstreams.<name>.url");
        }
        return root;
    }

    private static @Nullable Node compose(String text, PolicyFindings findings) {
        LoaderOptions options = new LoaderOptions();
        // What aliases expand to is bounded as they are read.
        options.setMaxAliasesForCollections(Integer.MAX_VALUE);
        StreamReader reader = new StreamReader(text);
        try {
            return new Composer(new ParserImpl(reader, options), new AllText(), options).getSingleNode();
        } catch (MarkedYAMLException e) {
            Mark mark = blamed(e);
            throw findings.fatal(
                    mark.getLine() + 1, "bad YAML at column " + (mark.getColumn() + 1) + ": " + cause(e, text));
        } catch (ReaderException e) {
            throw findings.fatal(
                    lineAt(text, text.indexOf(e.getCodePoint())),
                    String.format("the control character U+%04X is not allowed", e.getCodePoint()));
        } catch (YAMLException | IllegalArgumentException e) {
            throw findings.fatal(reader.getLine() + 1, "bad YAML: nested too deeply, or a bad escape");
        }
    }

    /** For something left open, where it began; otherwise where the parser stopped. */
    private static Mark blamed(MarkedYAMLException e) {
        String context = String.valueOf(e.getContext());
        boolean open = context.contains("quoted scalar") || context.contains("flow") || context.contains("simple key");
        return open && e.getContextMark() != null ? e.getContextMark() : e.getProblemMark();
    }

    // SnakeYAML's own messages quote the file, which may hold a secret.
    private static String cause(MarkedYAMLException e, String text) {
        String said = e.getContext() + " " + e.getProblem();
        if (said.contains("TAB")) {
            return "a tab; indent and separate with spaces";
        } else if (said.contains("single document")) {
            return "a second document; a policy is one document";
        } else if (said.contains("mapping values are not allowed")) {
            return "an unexpected ':'; check the indentation, and put quotes around a value that contains ': '";
        } else if (said.contains("alias") || said.contains("anchor") || said.contains(" tag")) {
            return "an unknown alias or tag; put quotes around a value that starts with *, & or !";
        } else if (said.contains("escape") || said.contains("hexadecimal")) {
            return "a bad escape in double quotes; use single quotes around a value with a backslash";
        } else if (said.contains("quoted scalar")) {
            return "a quote that is never closed";
        } else if (said.contains("flow")) {
            return "an unfinished [ ] or { }"
                    + (text.contains("{") ? "; inside them, put quotes around a value with ${...} or {name}" : "");
        } else if (said.contains("simple key")) {
            return "a key without ': ' after it";
        } else if (said.contains("cannot start any token")
                && e.getProblemMark().getColumn() == 0
                && text.contains("```")) {
            return "a Markdown fence; remove the lines that start with ```";
        } else if (said.contains("cannot start any token")) {
            return "a value that starts with a reserved character; put quotes around it";
        }
        return "this does not fit the lines above; check the indentation and the quotes";
    }

    private static int lineAt(String text, int index) {
        return (int) (text.substring(0, Math.max(0, index)) + ".").lines().count();
    }

    /** Guesses no types: {@code 0012345} and {@code NO} stay text. */
    private static final class AllText extends Resolver {
        @Override
        protected void addImplicitResolvers() {}
    }
}
