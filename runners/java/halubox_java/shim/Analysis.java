package halubox;

import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.ImportTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.SourcePositions;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import com.sun.source.util.Trees;
import java.io.IOException;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import javax.tools.Diagnostic;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;

/** A static check: every error in one file, with no code generated. static.py reads the reply. */
final class Analysis {
    private static final int MAX_ERRORS = 200;
    private static final int MAX_MESSAGE = 2000;

    private final Sources sources;
    private final List<Diagnostic<? extends JavaFileObject>> errors = new ArrayList<>();
    private JavacTask task;
    private CompilationUnitTree unit;

    Analysis(Sources sources) {
        this.sources = sources;
    }

    Reply run(JavaCompiler compiler, List<String> buildOptions) {
        List<String> options = new ArrayList<>(buildOptions);
        // Errors in the project's other files count towards the limit, and must stop no phase.
        options.addAll(List.of("-Xmaxerrs", "100000", "-XDshould-stop.ifError=FLOW"));
        try {
            task = (JavacTask) compiler.getTask(
                    new StringWriter(), sources, this::note, options, null, List.of(sources.checked()));
            unit = task.parse().iterator().next();
            boolean parses = errors.isEmpty();
            if (parses && !sources.checked().name.endsWith("-info")) {
                analyse();
            }
            Reply reply = new Reply().text("parses", parses);
            // Looking at a scope can make javac repeat itself.
            int count = errors.size();
            for (int index = 0; index < count; index++) {
                describe(errors.get(index), parses, index + " ", reply);
            }
            return reply;
        } catch (IOException | RuntimeException | StackOverflowError | OutOfMemoryError crash) {
            return new Reply().text("crash", crash + " " + crash.getCause());
        }
    }

    private void analyse() throws IOException {
        try {
            task.analyze();
        } catch (IllegalStateException crash) {
            // javac can stumble over a tree that it has already found wrong. Those errors stand.
            if (errors.isEmpty()) {
                throw crash;
            }
        }
    }

    private void note(Diagnostic<? extends JavaFileObject> diagnostic) {
        JavaFileObject file = diagnostic.getSource();
        boolean own = file == null || file.toUri().equals(sources.checked().toUri());
        if (own && diagnostic.getKind() == Diagnostic.Kind.ERROR && errors.size() < MAX_ERRORS) {
            errors.add(diagnostic);
        }
    }

    private void describe(Diagnostic<? extends JavaFileObject> error, boolean parses, String key, Reply reply) {
        String message = error.getMessage(Locale.ROOT);
        int position = (int) error.getPosition();
        TreePath path = parses ? find(error) : null;
        ImportTree imported = null;
        for (TreePath step = path; step != null; step = step.getParentPath()) {
            imported = step.getLeaf() instanceof ImportTree ? (ImportTree) step.getLeaf() : imported;
        }
        reply.text(key + "code", error.getCode())
                .text(key + "message", message.substring(0, Math.min(message.length(), MAX_MESSAGE)))
                .text(key + "line", error.getLineNumber())
                .text(key + "column", position - sources.checked().content.lastIndexOf('\n', position - 1))
                .text(key + "in_import", imported != null);
        if (imported != null) {
            reply.text(key + "import", (imported.isStatic() ? "static " : "") + imported.getQualifiedIdentifier());
        }
        if (path != null) {
            new Names(task, key, reply).describe(error.getCode(), path);
        }
    }

    /** The smallest tree that holds all that the error points at. */
    private TreePath find(Diagnostic<? extends JavaFileObject> error) {
        SourcePositions positions = Trees.instance(task).getSourcePositions();
        TreePath[] found = {null};
        new TreePathScanner<Void, Void>() {
            @Override
            public Void scan(Tree tree, Void nothing) {
                if (tree != null
                        && positions.getStartPosition(unit, tree) <= error.getStartPosition()
                        && error.getEndPosition() <= positions.getEndPosition(unit, tree)) {
                    found[0] = new TreePath(getCurrentPath(), tree);
                    super.scan(tree, nothing);
                }
                return null;
            }
        }.scan(new TreePath(unit), null);
        return found[0];
    }
}
