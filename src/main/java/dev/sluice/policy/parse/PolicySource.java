package dev.sluice.policy.parse;

import dev.sluice.policy.model.Policy;
import dev.sluice.policy.yaml.FileSnapshot;
import dev.sluice.policy.yaml.ParseContext;
import dev.sluice.policy.yaml.PolicyFindings;
import dev.sluice.policy.yaml.SecretResolver;
import dev.sluice.policy.yaml.YamlDocument;
import dev.sluice.policy.yaml.YamlValue;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.nodes.Node;

/** A valid policy file as it was typed, to say where a setting comes from. A path is keys, and indexes into lists. */
public final class PolicySource {
    /** Stands for a {@code url} whose variable or file is not here. */
    public static final URI UNREAD_URL = EndpointReader.UNREAD;

    private final Path file;
    private final FileSnapshot files = new FileSnapshot();
    private final Policy policy;
    private final Node root;

    /** Reads it without needing its secrets. Throws a {@link PolicyException}. */
    public PolicySource(Path file) {
        this.file = file;
        policy = PolicyReader.read(file, System.getenv(), files, false);
        try {
            root = YamlDocument.parse(files.read(file), new PolicyFindings(file.toString()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Path file() {
        return file;
    }

    public Policy policy() {
        return policy;
    }

    /** Null if the file does not have it. */
    public @Nullable YamlValue find(List<Object> path) {
        var context =
                new ParseContext(new PolicyFindings(file.toString()), new SecretResolver(file, Map.of(), files), false);
        YamlValue value = new YamlValue(context, root, "", 1);
        for (int i = 0; i < path.size() && value != null; i++) {
            value = path.get(i) instanceof Integer index
                    ? value.items(Integer.MAX_VALUE).stream()
                            .skip(index)
                            .findFirst()
                            .orElse(null)
                    : value.entries().get(path.get(i).toString());
        }
        return value;
    }
}
