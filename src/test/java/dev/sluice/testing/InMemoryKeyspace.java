package dev.sluice.testing;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Map.Entry;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.luaj.vm2.LuaString;
import org.luaj.vm2.LuaValue;
import org.luaj.vm2.Varargs;

/** Redis's keys, and the commands on them that Sluice's scripts use. Replies are as a script sees them. */
public final class InMemoryKeyspace {
    private static final long NEVER = Long.MAX_VALUE;
    private static final Stored ABSENT = new Stored();

    /** A key's value, of which one part is in use. */
    private static final class Stored {
        final Map<LuaString, LuaString> fields = new LinkedHashMap<>();
        final Map<LuaString, Long> scores = new HashMap<>();
        final List<LuaString> items = new ArrayList<>();
        LuaValue text = LuaValue.FALSE;
        long expiresAt = NEVER;

        boolean isEmpty() {
            return fields.isEmpty() && scores.isEmpty() && items.isEmpty() && !text.toboolean();
        }

        Stored copy() {
            Stored copy = new Stored();
            copy.fields.putAll(fields);
            copy.scores.putAll(scores);
            copy.items.addAll(items);
            copy.text = text;
            copy.expiresAt = expiresAt;
            return copy;
        }
    }

    private final LongSupplier clock;
    private final Map<LuaString, Stored> keys = new LinkedHashMap<>();

    /** {@code clock} gives milliseconds since 1970. */
    public InMemoryKeyspace(LongSupplier clock) {
        this.clock = clock;
    }

    /** What a replica of this server would have if replication stopped now. */
    public InMemoryKeyspace copy() {
        var copy = new InMemoryKeyspace(clock);
        keys.forEach((key, stored) -> copy.keys.put(key, stored.copy()));
        return copy;
    }

    public List<String> names() {
        return List.copyOf(keys.keySet()).stream()
                .filter(key -> !read(key).isEmpty())
                .map(LuaString::tojstring)
                .toList();
    }

    /** Empty if the hash or its field is missing. */
    public String field(String key, String field) {
        LuaString value = read(LuaValue.valueOf(key)).fields.get(LuaValue.valueOf(field));
        return value == null ? "" : value.tojstring();
    }

    public boolean hasMember(String sortedSet, String member) {
        return read(LuaValue.valueOf(sortedSet)).scores.containsKey(LuaValue.valueOf(member));
    }

    public void delete(String key) {
        keys.remove(LuaValue.valueOf(key));
    }

    /** The arguments begin with the command's name. */
    LuaValue run(String command, Varargs arguments) {
        long now = clock.getAsLong();
        if (command.equals("TIME")) {
            return list(Stream.of(now / 1000, now % 1000 * 1000).map(InMemoryKeyspace::text));
        }
        LuaString key = arguments.checkstring(2);
        Varargs rest = arguments.subargs(3);
        return switch (command.charAt(0)) {
            case 'H' -> onHash(command, key, rest);
            case 'Z' -> onSortedSet(command, key, rest);
            case 'L', 'R' -> onList(command, key, rest);
            default -> onKey(command, key, rest, now);
        };
    }

    private LuaValue onKey(String command, LuaString key, Varargs rest, long now) {
        Stored stored = read(key);
        return switch (command) {
            case "GET" -> stored.text;
            case "EXISTS" -> flag(!stored.isEmpty());
            case "DEL" -> {
                for (int i = 1; i <= rest.narg(); i++) {
                    keys.remove(rest.checkstring(i));
                }
                yield flag(keys.remove(key) != null);
            }
            case "PTTL" -> number(stored.isEmpty() ? -2 : stored.expiresAt == NEVER ? -1 : stored.expiresAt - now);
            case "PEXPIRE" -> {
                if (!stored.isEmpty()) {
                    stored.expiresAt = now + rest.checklong(1);
                }
                yield flag(!stored.isEmpty());
            }
            case "SET" -> {
                expect("PX", rest.arg(2));
                write(key).text = rest.checkstring(1);
                write(key).expiresAt = now + rest.checklong(3);
                yield LuaValue.TRUE;
            }
            case "SCAN" -> {
                String prefix = rest.checkjstring(2).replace("*", "");
                yield lastPage(
                        names().stream().filter(name -> name.startsWith(prefix)).map(LuaValue::valueOf));
            }
            default -> throw unsupported(command);
        };
    }

    private LuaValue onHash(String command, LuaString key, Varargs rest) {
        Map<LuaString, LuaString> fields = read(key).fields;
        return switch (command) {
            case "HGET" -> orFalse(fields.get(rest.checkstring(1)));
            case "HLEN" -> number(fields.size());
            case "HEXISTS" -> flag(fields.containsKey(rest.checkstring(1)));
            case "HMGET" -> {
                LuaValue[] found = new LuaValue[rest.narg()];
                Arrays.setAll(found, i -> orFalse(fields.get(rest.checkstring(i + 1))));
                yield LuaValue.listOf(found);
            }
            case "HDEL" -> {
                int before = fields.size();
                for (int i = 1; i <= rest.narg(); i++) {
                    fields.remove(rest.checkstring(i));
                }
                yield number(before - fields.size());
            }
            case "HSET" -> {
                Map<LuaString, LuaString> written = write(key).fields;
                int before = written.size();
                for (int i = 1; i < rest.narg(); i += 2) {
                    written.put(rest.checkstring(i), rest.checkstring(i + 1));
                }
                yield number(written.size() - before);
            }
            case "HINCRBY" -> {
                long sum = fields.getOrDefault(rest.checkstring(1), text(0)).checklong() + rest.checklong(2);
                write(key).fields.put(rest.checkstring(1), text(sum));
                yield number(sum);
            }
            case "HSCAN" -> {
                List<LuaValue> all = new ArrayList<>(2 * fields.size());
                fields.forEach((field, value) -> Collections.addAll(all, field, value));
                yield lastPage(all.stream());
            }
            default -> throw unsupported(command);
        };
    }

    private LuaValue onSortedSet(String command, LuaString key, Varargs rest) {
        Map<LuaString, Long> scores = read(key).scores;
        return switch (command) {
            case "ZCARD" -> number(scores.size());
            case "ZREM" ->
                number(IntStream.rangeClosed(1, rest.narg())
                        .filter(i -> scores.remove(rest.checkstring(i)) != null)
                        .count());
            case "ZADD" -> {
                boolean onlyExisting = rest.checkjstring(1).equals("XX");
                int added = 0;
                for (int i = onlyExisting ? 2 : 1; i < rest.narg(); i += 2) {
                    if (!onlyExisting || scores.containsKey(rest.checkstring(i + 1))) {
                        added += write(key).scores.put(rest.checkstring(i + 1), rest.checklong(i)) == null ? 1 : 0;
                    }
                }
                yield number(added);
            }
            case "ZRANGE" -> list(range(membersUpTo(scores, NEVER), rest).stream());
            case "ZRANGEBYSCORE" -> {
                expect("-inf", rest.arg1());
                yield list(membersUpTo(scores, rest.checklong(2)).stream()
                        .skip(rest.checklong(4))
                        .limit(rest.checklong(5)));
            }
            case "ZLEXCOUNT" -> number(membersBetween(scores, rest).count());
            case "ZRANGEBYLEX" ->
                list(membersBetween(scores, rest).skip(rest.checklong(4)).limit(rest.checklong(5)));
            case "ZREMRANGEBYSCORE" -> {
                expect("-inf", rest.arg1());
                List<LuaString> removed = membersUpTo(scores, rest.checklong(2));
                removed.forEach(scores::remove);
                yield number(removed.size());
            }
            default -> throw unsupported(command);
        };
    }

    private LuaValue onList(String command, LuaString key, Varargs rest) {
        List<LuaString> items = read(key).items;
        return switch (command) {
            case "LLEN" -> number(items.size());
            case "LRANGE" -> list(range(items, rest).stream());
            case "RPUSH" -> {
                for (int i = 1; i <= rest.narg(); i++) {
                    write(key).items.add(rest.checkstring(i));
                }
                yield number(read(key).items.size());
            }
            default -> throw unsupported(command);
        };
    }

    private Stored read(LuaString key) {
        Stored stored = keys.getOrDefault(key, ABSENT);
        if (stored != ABSENT && (stored.isEmpty() || stored.expiresAt <= clock.getAsLong())) {
            keys.remove(key);
            return ABSENT;
        }
        return stored;
    }

    /** The command has read the key first, so an expired value is gone. */
    private Stored write(LuaString key) {
        return keys.computeIfAbsent(key, absent -> new Stored());
    }

    private static List<LuaString> membersUpTo(Map<LuaString, Long> scores, long most) {
        if (scores.isEmpty()) {
            return List.of();
        }
        return scores.entrySet().stream()
                .filter(member -> member.getValue() <= most)
                .sorted(Entry.<LuaString, Long>comparingByValue().thenComparing(Entry::getKey, LuaString::strcmp))
                .map(Entry::getKey)
                .toList();
    }

    /** From a bound that is included to one that is not, or to the end. */
    private static Stream<LuaString> membersBetween(Map<LuaString, Long> scores, Varargs bounds) {
        LuaString from = bounds.checkstring(1);
        LuaString to = bounds.checkstring(2);
        expect("[", from.substring(0, 1));
        return membersUpTo(scores, NEVER).stream()
                .filter(member -> member.strcmp(from.substring(1, from.length())) >= 0)
                .filter(member -> to.tojstring().equals("+") || member.strcmp(to.substring(1, to.length())) < 0);
    }

    private static List<LuaString> range(List<LuaString> all, Varargs bounds) {
        int first = bounds.checkint(1);
        int last = bounds.checkint(2);
        int from = Math.max(0, first < 0 ? all.size() + first : first);
        int to = Math.min(all.size(), (last < 0 ? all.size() + last : last) + 1);
        return from < to ? all.subList(from, to) : List.of();
    }

    private static LuaValue lastPage(Stream<? extends LuaValue> found) {
        return list(Stream.of(text(0), list(found)));
    }

    private static LuaValue list(Stream<? extends LuaValue> values) {
        return LuaValue.listOf(values.toArray(LuaValue[]::new));
    }

    private static LuaValue orFalse(LuaValue value) {
        return value == null ? LuaValue.FALSE : value;
    }

    private static LuaValue flag(boolean set) {
        return number(set ? 1 : 0);
    }

    private static LuaValue number(long value) {
        return LuaValue.valueOf((double) value);
    }

    private static LuaString text(long value) {
        return LuaValue.valueOf(Long.toString(value));
    }

    private static void expect(String option, LuaValue given) {
        if (!given.tojstring().equals(option)) {
            throw unsupported("the option " + given);
        }
    }

    private static RuntimeException unsupported(String what) {
        return new UnsupportedOperationException("InMemoryKeyspace lacks " + what);
    }
}
