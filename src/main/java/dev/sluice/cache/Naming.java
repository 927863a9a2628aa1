package dev.sluice.cache;

import dev.sluice.call.Digest;
import dev.sluice.call.HeaderNames;
import dev.sluice.call.Message;
import dev.sluice.policy.Caching;
import dev.sluice.policy.Route;
import dev.sluice.policy.Selector;
import dev.sluice.policy.Template;
import dev.sluice.policy.Upstream;
import io.netty.util.AsciiString;
import io.vertx.core.MultiMap;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Gives the calls of one cached route their keys, and its entries their marks. */
final class Naming {

    private final String upstream;
    private final String upstreamMark;
    private final Caching caching;
    private final String scope;
    private final AsciiString[] headers;

    Naming(Upstream upstream, Route route, Caching caching) {
        this.upstream = upstream.name();
        this.upstreamMark = Marks.all(upstream.name());
        this.caching = caching;
        this.scope = scope(upstream, caching);
        Set<String> names = new TreeSet<>(caching.vary());
        if (!caching.shared()) {
            names.addAll(HeaderNames.CREDENTIALS);
            Stream.concat(upstream.quota().limits().stream(), route.limits().stream())
                    .flatMap(limit -> Stream.ofNullable(limit.per()))
                    .map(Selector::text)
                    .filter(text -> text.startsWith("header:"))
                    .forEach(text -> names.add(text.substring("header:".length())));
            upstream.endpoint().headers().keySet().forEach(name -> names.add(name.toLowerCase(Locale.ROOT)));
        }
        this.headers = names.stream().map(AsciiString::cached).toArray(AsciiString[]::new);
    }

    /** The key before {@code Vary}. No header can hold a line break, so no two calls' parts can run together. */
    Key key(Message message) {
        String caller = caching.shared() || message.caller() == null ? "" : message.caller();
        StringBuilder text = null;
        for (AsciiString name : headers) {
            if (message.headers().contains(name)) {
                text = text == null ? new StringBuilder(128).append(caller) : text;
                for (String value : message.headers().getAll(name)) {
                    text.append('\n').append(name.toString()).append(':').append(value);
                }
            }
        }
        return new Key(upstream, scope, message.target(), text == null ? caller : text.toString());
    }

    /** The marks that are known before the answer is. */
    List<String> marks(Message message) {
        List<String> marks = new ArrayList<>(List.of(upstreamMark, Marks.path(upstream, message.target())));
        caching.tags().forEach(tag -> marks.add(Marks.tag(upstream, tag.fill(message.variables()))));
        return marks;
    }

    List<String> marks(Message message, MultiMap answer) {
        return Stream.concat(
                        marks(message).stream(), Marks.tagsOf(answer).stream().map(tag -> Marks.tag(upstream, tag)))
                .distinct()
                .toList();
    }

    // What is left out, such as the ttl's length, can change on a reload without losing the entries.
    private static String scope(Upstream upstream, Caching caching) {
        Digest digest = new Digest()
                .add(upstream.name())
                .add(upstream.endpoint().url().toString())
                .add(upstream.endpoint().tls().cert())
                .add(caching.shared() ? "shared" : "apart")
                .add(caching.ttl() == null ? "rfc" : "ttl")
                .add(String.join(",", new TreeSet<>(caching.vary())));
        caching.tags().stream().map(Template::text).sorted().forEach(digest::add);
        new TreeMap<>(upstream.endpoint().headers())
                .forEach((name, value) -> digest.add(name).add(value.reveal()));
        return digest.finish();
    }
}
