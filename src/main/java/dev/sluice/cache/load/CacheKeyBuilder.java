package dev.sluice.cache.load;

import dev.sluice.cache.http.SelectingFields;
import dev.sluice.cache.store.CacheKey;
import dev.sluice.cache.store.PurgeTags;
import dev.sluice.core.Digest;
import dev.sluice.core.HeaderNames;
import dev.sluice.core.Message;
import dev.sluice.policy.model.CacheSettings;
import dev.sluice.policy.model.OAuthSettings;
import dev.sluice.policy.model.Upstream;
import dev.sluice.policy.select.Template;
import io.vertx.core.MultiMap;
import io.vertx.core.http.HttpHeaders;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Gives each call of one cached route its key, and each entry its {@link PurgeTags purge tags}. */
final class CacheKeyBuilder {

    private final String upstream;
    private final String upstreamTag;
    private final CacheSettings settings;
    private final String scope;
    private final CharSequence[] headers;

    CacheKeyBuilder(Upstream upstream, CacheSettings settings) {
        this.upstream = upstream.name();
        this.upstreamTag = PurgeTags.all(upstream.name());
        this.settings = settings;
        this.scope = scope(upstream, settings);
        Set<String> names = new TreeSet<>(settings.vary());
        names.addAll(upstream.accountHeaders().declared());
        if (!settings.shared()) {
            names.addAll(HeaderNames.CREDENTIALS);
            names.addAll(upstream.accountHeaders().all());
            upstream.endpoint().replacedHeaders().forEach(name -> names.add(name.toLowerCase(Locale.ROOT)));
        }
        this.headers = names.stream().map(HttpHeaders::createOptimized).toArray(CharSequence[]::new);
    }

    /**
     * The key, before the answer's {@code Vary} is applied. Parts are separated by line breaks, which no header can
     * hold, so two different calls never get one key.
     */
    CacheKey key(Message message) {
        String caller = settings.shared() || message.caller() == null ? "" : message.caller();
        StringBuilder text = null;
        for (CharSequence name : headers) {
            if (message.headers().contains(name)) {
                text = text == null ? new StringBuilder(128).append(caller) : text;
                for (String value : values(message.headers(), name.toString())) {
                    text.append('\n').append(name.toString()).append(':').append(value);
                }
            }
        }
        return new CacheKey(upstream, scope, message.target(), text == null ? caller : text.toString());
    }

    private List<String> values(MultiMap request, String name) {
        return settings.vary().contains(name)
                ? List.of(SelectingFields.normalized(request, name))
                : request.getAll(name);
    }

    /** The purge tags that the request alone determines. */
    List<String> purgeTags(Message message) {
        List<String> purgeTags = new ArrayList<>(List.of(upstreamTag, PurgeTags.path(upstream, message.target())));
        settings.tags().forEach(tag -> purgeTags.add(PurgeTags.tag(upstream, tag.fill(message.variables()))));
        return purgeTags;
    }

    List<String> purgeTags(Message message, MultiMap answer) {
        return Stream.concat(
                        purgeTags(message).stream(),
                        PurgeTags.tagsOf(answer).stream().map(tag -> PurgeTags.tag(upstream, tag)))
                .distinct()
                .toList();
    }

    /** Hashes the settings that shape an answer. Entries outlive a change of any other, such as the ttl's length. */
    private static String scope(Upstream upstream, CacheSettings settings) {
        Digest digest = new Digest()
                .add(upstream.name())
                .add(upstream.endpoint().url().toString())
                .add(upstream.endpoint().tls().cert())
                .add(settings.shared() ? "shared" : "apart")
                .add(settings.ttl() == null ? "rfc" : "ttl")
                .add(String.join(",", new TreeSet<>(settings.vary())));
        settings.tags().stream().map(Template::text).sorted().forEach(digest::add);
        new TreeMap<>(upstream.endpoint().headers())
                .forEach((name, value) -> digest.add(name).add(value.reveal()));
        // These are added only when set, so that the keys of other routes stay as earlier releases wrote them.
        if (settings.storePrivate()) {
            digest.add("private");
        }
        if (settings.controlHeader() != null) {
            digest.add(settings.controlHeader());
        }
        OAuthSettings oauth = upstream.endpoint().oauth();
        if (oauth != null) {
            digest.add(oauth.request().digest("cache"));
        }
        return digest.finish();
    }
}
