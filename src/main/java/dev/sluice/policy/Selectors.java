package dev.sluice.policy;

import dev.sluice.call.Message;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The six kinds of {@link Selector}. An empty value is no value. */
final class Selectors {
    private static final Pattern POINTER = Pattern.compile("/(?!.*~(?![01])).*");

    private Selectors() {}

    static Selector parse(String text) {
        int colon = text.indexOf(':');
        String kind = (colon < 0 ? text : text.substring(0, colon)).strip().toLowerCase(Locale.ROOT);
        String name = colon < 0 ? "" : text.substring(colon + 1).strip();
        if (kind.equals("caller") && colon < 0) {
            return new CallerName();
        }
        return switch (name.isEmpty() || name.length() > 256 ? "" : kind) {
            case "header" -> new Header(HeaderRules.lowerName(name));
            case "query" -> new Query(name);
            case "path" -> new PathVariable(name);
            case "form" -> new Form(name);
            case "json" -> {
                if (!POINTER.matcher(name).matches()) {
                    throw Units.expected("a JSON pointer such as json:/order/id, with ~0 for ~ and ~1 for /");
                }
                yield new Json(name);
            }
            default -> throw Units.expected("caller, header:NAME, query:NAME, path:NAME, form:NAME or json:/POINTER");
        };
    }

    record CallerName() implements Selector {
        @Override
        public @Nullable String pick(Message message) {
            return message.caller();
        }

        @Override
        public String text() {
            return "caller";
        }
    }

    /** {@code name} is in lower case. */
    record Header(String name) implements Selector {
        @Override
        public @Nullable String pick(Message message) {
            OneValue value = new OneValue(this);
            message.headers().getAll(name).forEach(each -> value.offer(each.strip()));
            return value.get();
        }

        @Override
        public String text() {
            return "header:" + name;
        }
    }

    record Query(String name) implements Selector {
        @Override
        public @Nullable String pick(Message message) {
            String target = message.target();
            int start = target.indexOf('?') + 1;
            int fragment = target.indexOf('#', start);
            OneValue value = new OneValue(this);
            if (start > 0) {
                String query = target.substring(start, fragment < 0 ? target.length() : fragment);
                Forms.urlEncoded(query, name, StandardCharsets.UTF_8, value);
            }
            return value.get();
        }

        @Override
        public String text() {
            return "query:" + name;
        }
    }

    record PathVariable(String name) implements Selector {
        @Override
        public @Nullable String pick(Message message) {
            return message.variables().get(name);
        }

        @Override
        public String text() {
            return "path:" + name;
        }
    }

    record Form(String name) implements Selector {
        @Override
        public @Nullable String pick(Message message) {
            OneValue value = new OneValue(this);
            if (message.body().length() > 0) {
                Forms.read(Content.of(message, this), name, value);
            }
            return value.get();
        }

        @Override
        public String text() {
            return "form:" + name;
        }
    }

    record Json(String pointer) implements Selector {
        @Override
        public @Nullable String pick(Message message) {
            return message.body().length() == 0 ? null : JsonPicker.pick(Content.of(message, this), this);
        }

        @Override
        public String text() {
            return "json:" + pointer;
        }
    }
}
