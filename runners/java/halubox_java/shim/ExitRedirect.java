package halubox;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** Points a class file's calls of System.exit at Launcher.exit, by editing its constant pool. */
final class ExitRedirect {
    private static final int POOL_COUNT = 8;
    private static final int UTF8 = 1;
    private static final int LONG = 5;
    private static final int DOUBLE = 6;
    private static final int CLASS = 7;
    private static final int METHOD = 10;

    /** The bytes that follow each tag. UTF8 has its text after them. */
    private static final int[] SIZES = {0, 2, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2};

    private final ByteBuffer code;
    private final int[] offsets;
    private final int poolEnd;

    private ExitRedirect(byte[] bytes) {
        code = ByteBuffer.wrap(bytes);
        offsets = new int[code.getChar(POOL_COUNT)];
        int at = POOL_COUNT + 2;
        for (int index = 1; index < offsets.length; index++) {
            offsets[index] = at;
            int tag = code.get(at);
            at += 1 + SIZES[tag] + (tag == UTF8 ? code.getChar(at + 1) : 0);
            if (tag == LONG || tag == DOUBLE) {
                index++;
            }
        }
        poolEnd = at;
    }

    static byte[] apply(byte[] bytes) {
        ExitRedirect file = new ExitRedirect(bytes);
        boolean hasRoom = file.offsets.length + 2 <= Character.MAX_VALUE;
        for (int at : file.offsets) {
            if (at != 0 && hasRoom && file.isSystemExit(at)) {
                return file.redirect(at);
            }
        }
        return bytes;
    }

    private boolean isSystemExit(int at) {
        return code.get(at) == METHOD && nameAt(at + 1).equals("java/lang/System") && nameAt(at + 3).equals("exit");
    }

    /** Follows the index at this offset to a class or a name-and-type, and on to its name. */
    private String nameAt(int at) {
        int name = offsets[code.getChar(offsets[code.getChar(at)] + 1)];
        return new String(code.array(), name + 3, code.getChar(name + 1), StandardCharsets.UTF_8);
    }

    private byte[] redirect(int method) {
        int nameIndex = offsets.length;
        code.putChar(method + 1, (char) (nameIndex + 1));
        code.putChar(POOL_COUNT, (char) (nameIndex + 2));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(bytes)) {
            out.write(code.array(), 0, poolEnd);
            out.writeByte(UTF8);
            out.writeUTF("halubox/Launcher");
            out.writeByte(CLASS);
            out.writeShort(nameIndex);
            out.write(code.array(), poolEnd, code.capacity() - poolEnd);
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
        return bytes.toByteArray();
    }
}
