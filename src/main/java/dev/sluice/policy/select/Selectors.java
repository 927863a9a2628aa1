package dev.sluice.policy.select;

import dev.sluice.core.Message;
import dev.sluice.policy.syntax.HeaderSyntax;
import dev.sluice.policy.syntax.Units;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The six kinds of {@link Selector}. An empty value is no value. */
public final class Selectors {
    private static final Pattern POINTER = Pattern.compile("/(?!.*~(?![01])).*");

    private Selectors() {}

    public static Selector parse(String text) {
        int colon = text.indexOf(':');
        String kind = (colon < 0 ? text : text.substring(0, colon)).strip().toLowerCase(Locale.ROOT);
        String name = colon < 0 ? "" : text.substring(colon + 1).strip();
        if (kind.equals("caller") && colon < 0) {
            return new CallerName();
        }
        return switch (name.isEmpty() || name.length() > 256 ? "" : kind) {
            case "header" -> new Header(HeaderSyntax.lowerName(name));
            case "query" -> new Query(name);
            case "path" -> new PathVariable(name);
            case "form" -> new Form(name);
            case "json" -> {
                if (!isPointer(name)) {
                    throw Units.expected("a JSON pointer such as json:/order/id, with ~0 for ~ and ~1 for /");
                }
                yield new Json(name);
            }
            default -> throw Units.expected("caller, header:NAME, query:NAME, path:NAME, form:NAME or json:/POINTER");
        };
    }

    public static boolean readsBody(Selector selector) {
        return selector instanceof Json || selector instanceof Form;
    }

    public static boolean isPointer(String text) {
        return POINTER.matcher(text).matches();
    }

    public record CallerName() implements Selector {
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
    public record Header(String name) implements Selector {
        @Override
        public @Nullable String pick(Message message) {
            UnambiguousValue value = new UnambiguousValue(text());
            message.headers().getAll(name).forEach(each -> value.offer(each.strip()));
            return value.get();
        }

        @Override
        public String text() {
            return "header:" + name;
        }
    }

    public record Query(String name) implements Selector {
        @Override
        public @Nullable String pick(Message message) {
            String target = message.target();
            int start = target.indexOf('?') + 1;
            int fragment = target.indexOf('#', start);
            UnambiguousValue value = new UnambiguousValue(text());
            if (start > 0) {
                String query = target.substring(start, fragment < 0 ? target.length() : fragment);
                FormFields.urlEncoded(query, name, StandardCharsets.UTF_8, value);
            }
            return value.get();
        }

        @Override
        public String text() {
            return "query:" + name;
        }
    }

    public record PathVariable(String name) implements Selector {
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
            return message.readings().read(this, String.class, () -> parse(message));
        }

        private @Nullable String parse(Message message) {
            UnambiguousValue value = new UnambiguousValue(text());
            if (message.body().length() > 0) {
                FormFields.read(SelectableBody.of(message, text()), name, value);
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
            PickedValue value = pickTyped(message);
            if (value != null && value.kind() == PickedValue.Kind.STRUCTURE) {
                throw UnambiguousValue.unreadable(text(), "an object or an array is there, not text or a number");
            }
            return value == null || value.isEmpty() ? null : value.text();
        }

        @Nullable
        PickedValue pickTyped(Message message) {
            return message.readings().read(this, PickedValue.class, () -> parse(message));
        }

        private @Nullable PickedValue parse(Message message) {
            if (message.body().length() == 0) {
                return null;
            }
            SelectableBody body = SelectableBody.of(message, text());
            try {
                return JsonPicker.pick(body.bytes(), body.charset(body.type(), StandardCharsets.UTF_8), pointer);
            } catch (JsonPicker.UnreadableJson e) {
                throw body.unreadable(String.valueOf(e.getMessage()));
            }
        }

        @Override
        public String text() {
            return "json:" + pointer;
        }
    }
}
