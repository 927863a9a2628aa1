package dev.sluice.policy;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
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
 * A place in the policy file, filled in or not. A bad value is reported and then reads as a missing one, so that one
 * pass finds every error.
 */
final class Value {
    private static final int DEEPEST_MERGE = 16;
    private static final Pattern HARMLESS = Pattern.compile("[^\\p{Cntrl}]{1,60}");
    private static final Pattern FIRST_WORD = Pattern.compile("^[\\p{L}\\p{N}_.-]{0,64}");

    private final Reading reading;
    private final @Nullable Node node;
    private final String path;
    private final int line;

    Value(Reading reading, @Nullable Node node, String path, int line) {
        this.reading = reading;
        this.node = node;
        this.path = path;
        this.line = line;
    }

    boolean present() {
        return node != null;
    }

    boolean isMapping() {
        return node instanceof MappingNode;
    }

    int line() {
        return line;
    }

    void error(String cause) {
        reading.findings.error(line, where() + cause);
    }

    void warn(String cause) {
        reading.findings.warn(line, where() + cause);
    }

    /** {@code parser} refuses with an {@link IllegalArgumentException}, whose message must not repeat its input. */
    <T> @Nullable T as(Function<String, T> parser) {
        return read(parser, true);
    }

    <T> T as(Function<String, T> parser, T otherwise) {
        return Objects.requireNonNullElse(as(parser), otherwise);
    }

    /** Like {@link #as}, but an error does not show what was typed. */
    <T> @Nullable T secret(Function<String, T> parser) {
        return read(parser, false);
    }

    /** The text of the file that this value names. */
    String file(String name) {
        String text = reading.surroundings.file(name, "the file");
        reading.spend(line, text.length());
        return text;
    }

    /** The items of a list. A single item needs no brackets. */
    List<Value> items(int most) {
        if (!(node instanceof SequenceNode list)) {
            return node == null ? List.of() : List.of(this);
        }
        if (list.getValue().size() > most) {
            error("has more than " + most + " entries");
            return List.of();
        }
        List<Value> items = new ArrayList<>();
        for (Node item : list.getValue()) {
            reading.spend(line, 0);
            items.add(new Value(reading, item, path + "[" + items.size() + "]", lineOf(item)));
        }
        return items;
    }

    <T> List<T> listOf(int most, Function<String, T> parser) {
        return items(most).stream()
                .flatMap(item -> Stream.ofNullable(item.as(parser)))
                .toList();
    }

    /** Whether this is {@code []} or <code>{}</code>. */
    boolean isEmpty() {
        return (node instanceof SequenceNode list && list.getValue().isEmpty())
                || (node instanceof MappingNode mapping && mapping.getValue().isEmpty());
    }

    /** A mapping whose keys are Sluice's. */
    Section section() {
        Section section = new Section(this, entries());
        reading.opened(section);
        return section;
    }

    /** A mapping whose keys are the user's. */
    Map<String, Value> entries() {
        Map<String, Value> entries = new LinkedHashMap<>();
        if (node instanceof MappingNode mapping) {
            collect(mapping, entries, 0);
        } else if (node != null) {
            error(blank() ? "has no value" : "expected 'key: value' lines, with a space after each colon");
        }
        return entries;
    }

    Value missing(String key) {
        return child(key, null, line);
    }

    private void collect(MappingNode mapping, Map<String, Value> entries, int depth) {
        Map<String, Integer> seen = new HashMap<>();
        List<Node> merged = new ArrayList<>();
        for (NodeTuple entry : mapping.getValue()) {
            int at = lineOf(entry.getKeyNode());
            if (!(entry.getKeyNode() instanceof ScalarNode key)) {
                reading.findings.error(
                        at, where() + "a key must be text; put quotes around a value that starts with {");
                continue;
            }
            reading.spend(at, key.getValue().length());
            Value value = child(key.getValue(), entry.getValueNode(), at);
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
            reading.spend(line, 0);
            if (!(source instanceof MappingNode other)) {
                error("<< takes an alias of a mapping");
            } else if (depth == DEEPEST_MERGE) {
                throw reading.findings.fatal(line, where() + "<< merges itself, or more than " + depth + " deep");
            } else {
                collect(other, entries, depth + 1);
            }
        }
    }

    // A slip such as {token:abc} makes a secret part of a key, so only a key's first word is shown.
    private Value child(String key, @Nullable Node child, int at) {
        Matcher word = FIRST_WORD.matcher(key);
        String shown = word.find() && word.end() < key.length() ? word.group() + "..." : key;
        return new Value(reading, child, path.isEmpty() ? shown : path + "." + shown, at);
    }

    private <T> @Nullable T read(Function<String, T> parser, boolean show) {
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
        reading.spend(line, typed.length());
        try {
            String text = reading.surroundings.interpolate(typed);
            reading.spend(line, text.length());
            return parser.apply(text);
        } catch (Surroundings.Absent e) {
            reading.absent(this, String.valueOf(e.getMessage()));
        } catch (IllegalArgumentException e) {
            error((show && HARMLESS.matcher(typed).matches() ? "'" + typed + "': " : "") + e.getMessage());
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
