package dev.sluice.policy.yaml;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/**
 * The value at one place in the policy file, present or not. A bad value is reported and then reads as a missing one,
 * so that one pass finds every error.
 */
public final class YamlValue {
    private static final int DEEPEST_MERGE = 16;
    private static final Pattern SAFE_TO_SHOW = Pattern.compile("[^\\p{Cntrl}]{1,60}");
    private static final Pattern FIRST_WORD = Pattern.compile("^[\\p{L}\\p{N}_./-]{0,64}");

    private final ParseContext context;
    private final @Nullable Node node;
    private final String path;
    private final int line;

    public YamlValue(ParseContext context, @Nullable Node node, String path, int line) {
        this.context = context;
        this.node = node;
        this.path = path;
        this.line = line;
    }

    public boolean present() {
        return node != null;
    }

    public boolean isMapping() {
        return node instanceof MappingNode;
    }

    public boolean isList() {
        return node instanceof SequenceNode;
    }

    public int line() {
        return line;
    }

    public void error(String cause) {
        context.findings.error(line, where() + cause);
    }

    public void warn(String cause) {
        context.findings.warn(line, where() + cause);
    }

    /** {@code parser} refuses with an {@link IllegalArgumentException}, whose message must not repeat its input. */
    public <T> @Nullable T as(Function<String, T> parser) {
        return read(UnaryOperator.identity(), parser, true);
    }

    public <T> T as(Function<String, T> parser, T otherwise) {
        return Objects.requireNonNullElse(as(parser), otherwise);
    }

    /** Like {@link #as}, but an error does not show what was typed. */
    public <T> @Nullable T secret(Function<String, T> parser) {
        return secret(UnaryOperator.identity(), parser);
    }

    /** Like {@link #secret(Function)}, and what each {@code ${...}} puts in passes through {@code quote}. */
    public <T> @Nullable T secret(UnaryOperator<String> quote, Function<String, T> parser) {
        return read(quote, parser, false);
    }

    /** The text as typed if it is one value without quotes, and otherwise the empty text. */
    public String unquoted() {
        return node instanceof ScalarNode scalar
                        && scalar.isPlain()
                        && scalar.getTag().equals(Tag.STR)
                ? scalar.getValue()
                : "";
    }

    /** The text as typed, with any {@code ${...}} still in it; empty unless it is one value. */
    public String typed() {
        return node instanceof ScalarNode scalar ? scalar.getValue() : "";
    }

    /** The text of the file that this value names. */
    public String file(String name) {
        String text = context.secrets.file(name, "the file");
        context.spend(line, text.length());
        return text;
    }

    /** The bytes of the file that this value names. */
    public byte[] bytes(String name) {
        byte[] bytes = context.secrets.bytes(name, "the file");
        context.spend(line, bytes.length);
        return bytes;
    }

    /** The items of a list. A single item needs no brackets. */
    public List<YamlValue> items(int most) {
        if (!(node instanceof SequenceNode list)) {
            return node == null ? List.of() : List.of(this);
        }
        if (list.getValue().size() > most) {
            error("has more than " + most + " entries");
            return List.of();
        }
        List<YamlValue> items = new ArrayList<>();
        for (Node item : list.getValue()) {
            context.spend(line, 0);
            items.add(new YamlValue(context, item, path + "[" + items.size() + "]", lineOf(item)));
        }
        return items;
    }

    public <T> List<T> listOf(int most, Function<String, T> parser) {
        return items(most).stream()
                .flatMap(item -> Stream.ofNullable(item.as(parser)))
                .toList();
    }

    /** Whether this is {@code []} or <code>{}</code>. */
    public boolean isEmpty() {
        return (node instanceof SequenceNode list && list.getValue().isEmpty())
                || (node instanceof MappingNode mapping && mapping.getValue().isEmpty());
    }

    /** A mapping with a fixed set of keys. Any other key is an error. */
    public YamlSection section() {
        YamlSection section = new YamlSection(this, entries());
        context.opened(section);
        return section;
    }

    /** A mapping whose keys the user chooses. */
    public Map<String, YamlValue> entries() {
        Map<String, YamlValue> entries = new LinkedHashMap<>();
        if (node instanceof MappingNode mapping) {
            collect(mapping, entries, 0);
        } else if (node != null) {
            error(blank() ? "has no value" : "expected 'key: value' lines, with a space after each colon");
        }
        return entries;
    }

    YamlValue missing(String key) {
        return child(key, null, line);
    }

    private void collect(MappingNode mapping, Map<String, YamlValue> entries, int depth) {
        Map<String, Integer> seen = new HashMap<>();
        List<Node> merged = new ArrayList<>();
        for (NodeTuple entry : mapping.getValue()) {
            int at = lineOf(entry.getKeyNode());
            if (!(entry.getKeyNode() instanceof ScalarNode key)) {
                context.findings.error(
                        at, where() + "a key must be text; put quotes around a value that starts with {");
                continue;
            }
            context.spend(at, key.getValue().length());
            YamlValue value = child(key.getValue(), entry.getValueNode(), at);
            Integer first = seen.putIfAbsent(key.getValue(), at);
            if (first != null) {
                value.error("repeated key, first given on line " + first);
            } else if (key.getValue().equals("<<")) {
                Node source = entry.getValueNode();
                merged.addAll(source instanceof SequenceNode list ? list.getValue() : List.of(source));
            } else {
                entries.putIfAbsent(key.getValue(), value);
            }
        }
        for (Node source : merged) {
            context.spend(line, 0);
            if (!(source instanceof MappingNode other)) {
                error("<< takes an alias of a mapping");
            } else if (depth == DEEPEST_MERGE) {
                throw context.findings.fatal(line, where() + "<< merges itself, or more than " + depth + " deep");
            } else {
                collect(other, entries, depth + 1);
            }
        }
    }

    // A typo such as {token:abc} makes a secret part of a key, so only a key's first word is shown.
    private YamlValue child(String key, @Nullable Node child, int at) {
        Matcher word = FIRST_WORD.matcher(key);
        String shown = word.find() && word.end() < key.length() ? word.group() + "..." : key;
        return new YamlValue(context, child, path.isEmpty() ? shown : path + "." + shown, at);
    }

    private <T> @Nullable T read(UnaryOperator<String> quote, Function<String, T> parser, boolean show) {
        if (node == null) {
            return null;
        }
        if (!(node instanceof ScalarNode scalar)) {
            error(
                    isMapping()
                            ? "expected one value; put quotes around text that starts with { or contains ': '"
                            : "expected one value, not a list");
            return null;
        }
        if (!scalar.getTag().equals(Tag.STR)) {
            error("YAML tags are not read; put quotes around a value that starts with !");
            return null;
        }
        if (blank()) {
            error("has no value");
            return null;
        }
        String typed = scalar.getValue();
        context.spend(line, typed.length());
        try {
            String text = context.secrets.interpolate(typed, quote);
            context.spend(line, text.length());
            return parser.apply(text);
        } catch (SecretResolver.Absent e) {
            context.absent(this, String.valueOf(e.getMessage()));
        } catch (IllegalArgumentException e) {
            error((show && SAFE_TO_SHOW.matcher(typed).matches() ? "'" + typed + "': " : "") + e.getMessage());
        }
        return null;
    }

    private boolean blank() {
        return node instanceof ScalarNode scalar
                && scalar.isPlain()
                && scalar.getValue().isEmpty();
    }

    private String where() {
        return path.isEmpty() ? "" : path + ": ";
    }

    private static int lineOf(Node node) {
        return node.getStartMark().getLine() + 1;
    }
}
