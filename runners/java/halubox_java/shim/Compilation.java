package halubox;

import com.sun.source.util.JavacTask;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.StringWriter;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;

/** One job, compiled in memory by a javac task of its own. */
final class Compilation {
    private static final int MAX_OUTPUT = 64 << 10;
    private static final int MAX_FILE_NAME = 255;

    private final String text;
    private final int sourceLines;
    private final DiagnosticCollector<JavaFileObject> diagnostics = new DiagnosticCollector<>();
    private final Map<String, ByteArrayOutputStream> classes = new LinkedHashMap<>();

    Compilation(String text, int sourceLines) {
        this.text = text;
        this.sourceLines = sourceLines;
    }

    Reply run(JavaCompiler compiler, JavaFileManager libraries, List<String> options) {
        StringWriter log = new StringWriter();
        try {
            JavacTask task = (JavacTask)
                    compiler.getTask(log, new Files(libraries), diagnostics, options, null, List.of(new Source()));
            Outline outline = new Outline(task, text, sourceLines, options.contains("--enable-preview"));
            task.addTaskListener(outline);
            return task.call() ? success(outline) : failure(outline, log.toString());
        } catch (RuntimeException | StackOverflowError | OutOfMemoryError crash) {
            classes.clear();
            return crashed(crash.toString());
        }
    }

    private Reply success(Outline outline) {
        Reply reply = new Reply().text("output", output()).text("reports", outline.reportLines());
        if (outline.mainClass() != null) {
            reply.text("main", outline.mainClass()).text("takes", outline.mainTakesArguments() ? "args" : "none");
        }
        for (Map.Entry<String, ByteArrayOutputStream> entry : classes.entrySet()) {
            byte[] code = entry.getValue().toByteArray();
            reply.data(entry.getKey(), sourceLines == 0 ? code : ExitRedirect.apply(code));
        }
        return reply;
    }

    private Reply failure(Outline outline, String log) {
        for (Diagnostic<? extends JavaFileObject> error : diagnostics.getDiagnostics()) {
            if (error.getKind() == Diagnostic.Kind.ERROR) {
                return new Reply()
                        .text("output", output())
                        .text("code", error.getCode())
                        .text("message", clip(error.getMessage(Locale.ROOT)))
                        .text("line", error.getLineNumber())
                        .text("position", error.getPosition())
                        .text("in_import", outline.inImport(error.getPosition()));
            }
        }
        return crashed(log);
    }

    private static Reply crashed(String report) {
        return new Reply().text("crash", clip(report));
    }

    private String output() {
        StringBuilder output = new StringBuilder();
        for (Diagnostic<? extends JavaFileObject> diagnostic : diagnostics.getDiagnostics()) {
            if (output.length() < MAX_OUTPUT) {
                output.append(diagnostic).append('\n');
            }
        }
        return clip(output.toString());
    }

    private static String clip(String text) {
        return text.substring(0, Math.min(text.length(), MAX_OUTPUT));
    }

    private final class Source extends SimpleJavaFileObject {
        Source() {
            super(URI.create("Main.java"), Kind.SOURCE);
        }

        @Override
        public CharSequence getCharContent(boolean ignoreEncodingErrors) {
            return text;
        }

        /** Lets any number of public classes, of any name, live in this file. */
        @Override
        public boolean isNameCompatible(String simpleName, Kind wanted) {
            return wanted == Kind.SOURCE && !simpleName.endsWith("-info");
        }
    }

    private final class ClassFile extends SimpleJavaFileObject {
        private final String path;

        ClassFile(String className) {
            super(URI.create("Main.class"), Kind.CLASS);
            path = className.replace('.', '/') + ".class";
        }

        @Override
        public OutputStream openOutputStream() throws IOException {
            for (String part : path.split("/")) {
                if (part.getBytes(StandardCharsets.UTF_8).length > MAX_FILE_NAME) {
                    throw new IOException("File name too long");
                }
            }
            ByteArrayOutputStream code = new ByteArrayOutputStream();
            classes.put(path, code);
            return code;
        }
    }

    private final class Files extends ForwardingJavaFileManager<JavaFileManager> {
        Files(JavaFileManager libraries) {
            super(libraries);
        }

        @Override
        public JavaFileObject getJavaFileForOutput(
                Location location, String className, JavaFileObject.Kind kind, FileObject sibling) {
            return new ClassFile(className);
        }

        @Override
        public boolean contains(Location location, FileObject file) throws IOException {
            return !(file instanceof Source) && super.contains(location, file);
        }
    }
}
