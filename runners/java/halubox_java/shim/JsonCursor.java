package halubox;

import java.nio.charset.StandardCharsets;

/** A place in the engine's JSON, which is ASCII and well formed. */
final class JsonCursor {
    private static final int SHOWN = 40;

    private final byte[] text;
    int at;

    JsonCursor(byte[] text) {
        this.text = text;
    }

    /** The first character of the next token. */
    char peek() {
        while (text[at] <= ' ' || text[at] == ',' || text[at] == ':') {
            at++;
        }
        return (char) text[at];
    }

    /** Steps over a closing bracket, if one is next. */
    boolean closes() {
        char next = peek();
        if (next != ']' && next != '}') {
            return false;
        }
        at++;
        return true;
    }

    /** A number, true, false or null. */
    String word() {
        int start = at;
        while (at < text.length && text[at] > ' ' && text[at] != ',' && text[at] != ']' && text[at] != '}') {
            at++;
        }
        return slice(start, at);
    }

    String string() {
        StringBuilder string = new StringBuilder();
        for (at++; text[at] != '"'; at++) {
            if (text[at] != '\\') {
                string.append((char) text[at]);
            } else if (text[++at] == 'u') {
                string.append((char) Integer.parseInt(slice(at + 1, at + 5), 16));
                at += 4;
            } else {
                string.append("\"\\/\b\f\n\r\t".charAt("\"\\/bfnrt".indexOf(text[at])));
            }
        }
        at++;
        return string.toString();
    }

    void skip() {
        char first = peek();
        if (first == '[' || first == '{') {
            for (at++; !closes(); ) {
                skip();
            }
        } else if (first == '"') {
            for (at++; text[at++] != '"'; ) {
                if (text[at - 1] == '\\') {
                    at++;
                }
            }
        } else {
            word();
        }
    }

    /** The value that begins there, cut short for a message. */
    String show(int start) {
        at = start;
        skip();
        return at - start <= SHOWN ? slice(start, at) : slice(start, start + SHOWN) + "...";
    }

    private String slice(int start, int end) {
        return new String(text, start, end - start, StandardCharsets.ISO_8859_1);
    }
}
