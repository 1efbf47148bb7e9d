package halubox;

import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardLocation;

/** The file under check, and its project's classes as a source path, from which javac reads what it needs. */
final class Sources extends ForwardingJavaFileManager<JavaFileManager> {
    private final List<Text> texts = new ArrayList<>();

    /** Names and texts by turns, each after its length. The first is the file under check. */
    Sources(JavaFileManager libraries, byte[] request) {
        super(libraries);
        ByteBuffer fields = ByteBuffer.wrap(request);
        while (fields.hasRemaining()) {
            texts.add(new Text(texts.size(), next(fields), next(fields)));
        }
    }

    private static String next(ByteBuffer fields) {
        byte[] field = new byte[fields.getInt()];
        fields.get(field);
        return new String(field, StandardCharsets.UTF_8);
    }

    Text checked() {
        return texts.get(0);
    }

    @Override
    public Iterable<JavaFileObject> list(Location location, String name, Set<JavaFileObject.Kind> kinds, boolean deep)
            throws IOException {
        if (location != StandardLocation.SOURCE_PATH) {
            return super.list(location, name, kinds, deep);
        }
        List<JavaFileObject> found = new ArrayList<>();
        for (Text text : texts.subList(1, texts.size())) {
            if (text.name.substring(0, Math.max(text.name.lastIndexOf('.'), 0)).equals(name)) {
                found.add(text);
            }
        }
        return found;
    }

    @Override
    public String inferBinaryName(Location location, JavaFileObject file) {
        return file instanceof Text ? ((Text) file).name : super.inferBinaryName(location, file);
    }

    @Override
    public boolean contains(Location location, FileObject file) throws IOException {
        return file instanceof Text ? location == StandardLocation.SOURCE_PATH : super.contains(location, file);
    }

    static final class Text extends SimpleJavaFileObject {
        final String name;
        final String content;

        Text(int index, String name, String content) {
            super(URI.create("Source" + index + ".java"), Kind.SOURCE);
            this.name = name;
            this.content = content;
        }

        @Override
        public CharSequence getCharContent(boolean ignoreEncodingErrors) {
            return content;
        }

        @Override
        public boolean isNameCompatible(String simpleName, Kind wanted) {
            return wanted == Kind.SOURCE && (!simpleName.endsWith("-info") || simpleName.equals(name));
        }
    }
}
