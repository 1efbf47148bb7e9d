package halubox;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Reads and edits the constant pool of a class file that javac has just written. */
final class ConstantPool {
    private static final int POOL_COUNT = 8;
    private static final int UTF8 = 1;
    private static final int LONG = 5;
    private static final int DOUBLE = 6;
    private static final int CLASS = 7;
    private static final int FIELD = 9;
    private static final int INTERFACE_METHOD = 11;

    /** The bytes that follow each tag. UTF8 has its text after them. */
    private static final int[] SIZES = {0, 2, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2};

    private final byte[] code;
    private final ByteBuffer numbers;
    private final int[] offsets;
    private final int poolEnd;

    /** A field or a method that the class uses. */
    final class Member {
        private final int at;
        final String owner;
        final String name;
        final String descriptor;

        private Member(int at) {
            this.at = at;
            owner = text(follow(follow(at + 1) + 1));
            name = text(follow(follow(at + 3) + 1));
            descriptor = text(follow(follow(at + 3) + 3));
        }
    }

    ConstantPool(byte[] code) {
        this.code = code;
        numbers = ByteBuffer.wrap(code);
        offsets = new int[numbers.getChar(POOL_COUNT)];
        int at = POOL_COUNT + 2;
        for (int index = 1; index < offsets.length; index++) {
            offsets[index] = at;
            int tag = code[at];
            at = end(at);
            if (tag == LONG || tag == DOUBLE) {
                index++;
            }
        }
        poolEnd = at;
    }

    List<Member> members() {
        List<Member> members = new ArrayList<>();
        for (int at : offsets) {
            if (at != 0 && FIELD <= code[at] && code[at] <= INTERFACE_METHOD) {
                members.add(new Member(at));
            }
        }
        return members;
    }

    boolean holds(String text) {
        return find(text) != 0;
    }

    /** The class file, with its calls of System.exit pointed at Launcher.exit. */
    byte[] withExitRedirected() {
        int nameIndex = offsets.length;
        for (Member member : members()) {
            boolean isExit = member.owner.equals("java/lang/System") && member.name.equals("exit");
            if (isExit && nameIndex + 2 <= Character.MAX_VALUE) {
                byte[] name = entry("halubox/Launcher");
                ByteBuffer added = ByteBuffer.allocate(name.length + 3);
                added.put(name).put((byte) CLASS).putChar((char) nameIndex);
                return splice(poolEnd, poolEnd, added.array())
                        .putChar(member.at + 1, (char) (nameIndex + 1))
                        .putChar(POOL_COUNT, (char) (nameIndex + 2))
                        .array();
            }
        }
        return code;
    }

    /** The class file, with one text in the place of another. */
    byte[] withText(String old, String text) {
        int at = find(old);
        return at == 0 ? code : splice(at, end(at), entry(text)).array();
    }

    private int find(String text) {
        for (int at : offsets) {
            if (at != 0 && code[at] == UTF8 && text(at).equals(text)) {
                return at;
            }
        }
        return 0;
    }

    /** Where the entry lies whose index stands at this offset. */
    private int follow(int at) {
        return offsets[numbers.getChar(at)];
    }

    private int end(int at) {
        return at + 1 + SIZES[code[at]] + (code[at] == UTF8 ? numbers.getChar(at + 1) : 0);
    }

    private String text(int at) {
        try {
            return new DataInputStream(new ByteArrayInputStream(code, at + 1, code.length - at - 1)).readUTF();
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
    }

    private static byte[] entry(String text) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(bytes)) {
            out.writeByte(UTF8);
            out.writeUTF(text);
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
        return bytes.toByteArray();
    }

    private ByteBuffer splice(int from, int to, byte[] middle) {
        ByteBuffer spliced = ByteBuffer.allocate(code.length - (to - from) + middle.length);
        return spliced.put(code, 0, from).put(middle).put(code, to, code.length - to);
    }
}
