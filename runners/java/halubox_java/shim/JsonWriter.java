package halubox;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.SortedSet;

/** Writes a returned value as ASCII JSON, by its class and content. */
final class JsonWriter {
    private final StringBuilder json = new StringBuilder();
    private final Map<Object, Object> open = new IdentityHashMap<>();

    private JsonWriter() {}

    /** The JSON, or "!" and what the value is instead. */
    static String describe(Object value) throws Throwable {
        JsonWriter writer = new JsonWriter();
        try {
            writer.write(value);
            return writer.json.toString();
        } catch (Misfit misfit) {
            return "!" + misfit.getMessage();
        } catch (StackOverflowError deep) {
            return "!data that is nested too deeply";
        }
    }

    private void write(Object value) throws Throwable {
        if (value == null || isLiteral(value)) {
            json.append(value);
        } else if (isText(value)) {
            quote(value.toString());
        } else if (value instanceof Optional) {
            write(((Optional<?>) value).orElse(null));
        } else if (value instanceof OptionalInt) {
            write(((OptionalInt) value).isPresent() ? ((OptionalInt) value).getAsInt() : null);
        } else if (value instanceof OptionalLong) {
            write(((OptionalLong) value).isPresent() ? ((OptionalLong) value).getAsLong() : null);
        } else if (value instanceof OptionalDouble) {
            write(((OptionalDouble) value).isPresent() ? ((OptionalDouble) value).getAsDouble() : null);
        } else if (value.getClass().isArray() && !(value instanceof Object[])) {
            array(value);
        } else if (open.put(value, value) != null) {
            throw new Misfit("data that contains itself");
        } else {
            container(value);
            open.remove(value);
        }
    }

    private static boolean isLiteral(Object value) {
        Class<?> type = value.getClass();
        return type == Boolean.class || Numbers.rank(type) >= 0;
    }

    private static boolean isText(Object value) {
        return value instanceof String
                || value instanceof Character
                || value instanceof StringBuilder
                || value instanceof StringBuffer;
    }

    private static boolean isOrderedSet(Object value) {
        return value instanceof SortedSet || value instanceof LinkedHashSet;
    }

    private void container(Object value) throws Throwable {
        boolean extended = value.getClass().getClassLoader() != null;
        if (value instanceof Object[]) {
            array(value);
        } else if (value instanceof List || value instanceof Deque || isOrderedSet(value)) {
            array(extended ? inherited(value, "toArray", Object[].class) : ((Collection<?>) value).toArray());
        } else if (value instanceof Map) {
            object(extended ? (Set<?>) inherited(value, "entrySet", Set.class) : ((Map<?, ?>) value).entrySet());
        } else {
            throw new Misfit(name(value));
        }
    }

    /** Calls the JDK's own method on a subclass of one of its containers, past any override. */
    private static Object inherited(Object value, String method, Class<?> result) throws Throwable {
        Class<?> own = value.getClass();
        while (own.getSuperclass().getClassLoader() != null) {
            own = own.getSuperclass();
        }
        Class<?> base = own.getSuperclass();
        Class<?> kind = result == Set.class ? Map.class : Collection.class;
        if (Modifier.isAbstract(base.getModifiers()) || !kind.isAssignableFrom(base)) {
            throw new Misfit(name(value));
        }
        return MethodHandles.privateLookupIn(own, MethodHandles.lookup())
                .findSpecial(base, method, MethodType.methodType(result), own)
                .invoke(value);
    }

    private void array(Object array) throws Throwable {
        json.append('[');
        for (int index = 0, size = Array.getLength(array); index < size; index++) {
            if (index > 0) {
                // Spaced as the engine writes it, which then need not parse a right answer.
                json.append(", ");
            }
            if (array instanceof int[]) {
                json.append(((int[]) array)[index]);
            } else if (array instanceof long[]) {
                json.append(((long[]) array)[index]);
            } else {
                write(array instanceof Object[] ? ((Object[]) array)[index] : Array.get(array, index));
            }
        }
        json.append(']');
    }

    private void object(Set<?> entries) throws Throwable {
        Set<String> keys = new HashSet<>();
        json.append('{');
        for (Object item : entries) {
            Map.Entry<?, ?> entry = (Map.Entry<?, ?>) item;
            Object key = entry.getKey();
            if (key != null && !isLiteral(key) && !isText(key)) {
                throw new Misfit("a map whose key is " + name(key));
            }
            json.append(keys.isEmpty() ? "" : ", ");
            String text = String.valueOf(key);
            if (!keys.add(text)) {
                throw new Misfit("a map with two keys that are spelt alike");
            }
            quote(text);
            json.append(": ");
            write(entry.getValue());
        }
        json.append('}');
    }

    private void quote(String text) {
        json.append('"');
        for (int at = 0; at < text.length(); at++) {
            char c = text.charAt(at);
            if (c >= ' ' && c <= '~' && c != '"' && c != '\\') {
                json.append(c);
                continue;
            }
            int escape = "\"\\\b\f\n\r\t".indexOf(c);
            json.append('\\').append(escape < 0 ? 'u' : "\"\\bfnrt".charAt(escape));
            for (int shift = 12; escape < 0 && shift >= 0; shift -= 4) {
                json.append(Character.forDigit(c >> shift & 15, 16));
            }
        }
        json.append('"');
    }

    private static String name(Object value) {
        return value instanceof Set ? "a set" : "an object of class " + value.getClass().getTypeName();
    }
}
