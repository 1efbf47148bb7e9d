package halubox;

import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.ImportTree;
import com.sun.source.tree.ThrowTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.SourcePositions;
import com.sun.source.util.TaskEvent;
import com.sun.source.util.TaskListener;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreeScanner;
import com.sun.source.util.Trees;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import javax.lang.model.element.Element;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.NestingKind;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.ArrayType;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import javax.tools.JavaFileObject;

/** Watches a compilation for the source's main method, the imports and the test code's throw statements. */
final class Outline implements TaskListener {
    private final JavacTask task;
    private final Trees trees;
    private final URI source;
    private final String text;
    private final int sourceLines;

    /** Whether this JDK also starts from methods such as {@code void main()}. */
    private final boolean relaxedMain;

    private final Map<URI, List<long[]>> imports = new HashMap<>();
    private final StringJoiner reportLines = new StringJoiner(" ");
    private CompilationUnitTree unit;
    private String mainClass;
    private boolean mainTakesArguments;
    private int mainRank = -1;

    Outline(JavacTask task, JobFiles.Source source, int sourceLines, boolean preview) {
        this.task = task;
        this.trees = Trees.instance(task);
        this.source = source.toUri();
        this.text = source.text;
        this.sourceLines = sourceLines;
        this.relaxedMain = Runtime.version().feature() >= (preview ? 21 : 25);
    }

    String mainClass() {
        return mainClass;
    }

    boolean mainTakesArguments() {
        return mainTakesArguments;
    }

    /** The lines of test code that hold a throw statement, and nothing that runs before it. */
    String reportLines() {
        return reportLines.toString();
    }

    boolean inImport(JavaFileObject file, long position) {
        for (long[] span : imports.getOrDefault(file == null ? source : file.toUri(), List.of())) {
            if (span[0] <= position && position < span[1]) {
                return true;
            }
        }
        return false;
    }

    @Override
    public void finished(TaskEvent event) {
        if (event.getKind() == TaskEvent.Kind.PARSE) {
            parsed(event.getCompilationUnit());
        } else if (event.getKind() == TaskEvent.Kind.ANALYZE && event.getTypeElement() != null) {
            if (event.getCompilationUnit() == unit) {
                findMain(event.getTypeElement());
            }
        }
    }

    private void parsed(CompilationUnitTree file) {
        SourcePositions positions = trees.getSourcePositions();
        List<long[]> spans = new ArrayList<>();
        for (ImportTree tree : file.getImports()) {
            spans.add(new long[] {positions.getStartPosition(file, tree), positions.getEndPosition(file, tree)});
        }
        URI name = file.getSourceFile().toUri();
        imports.put(name, spans);
        if (name.equals(source)) {
            unit = file;
            if (sourceLines > 0) {
                new ThrowFinder().scan(unit, null);
            }
        }
    }

    private void findMain(TypeElement type) {
        for (Element member : type.getEnclosedElements()) {
            if (member instanceof TypeElement) {
                findMain((TypeElement) member);
            }
        }
        for (Element member : task.getElements().getAllMembers(type)) {
            if (member.getKind() == ElementKind.METHOD && member.getSimpleName().contentEquals("main")) {
                ExecutableElement method = (ExecutableElement) member;
                int rank = rank(type, method);
                boolean hasReceiver = method.getModifiers().contains(Modifier.STATIC)
                        || !type.getModifiers().contains(Modifier.ABSTRACT);
                if (rank > mainRank && hasReceiver && canStart(method)) {
                    mainRank = rank;
                    mainClass = task.getElements().getBinaryName(type).toString();
                    mainTakesArguments = !method.getParameters().isEmpty();
                }
            }
        }
    }

    /** The class comes first. Within one, the JVM prefers the method that takes arguments. */
    private static int rank(TypeElement type, ExecutableElement method) {
        return (type.getNestingKind() == NestingKind.TOP_LEVEL ? 32 : 0)
                + (type.getModifiers().contains(Modifier.PUBLIC) ? 16 : 0)
                + (type.getSimpleName().contentEquals("Main") ? 8 : 0)
                + (method.getParameters().isEmpty() ? 0 : 4)
                + (method.getModifiers().contains(Modifier.STATIC) ? 2 : 0)
                + (method.getEnclosingElement().equals(type) ? 1 : 0);
    }

    private boolean canStart(ExecutableElement method) {
        if (sourceLines > 0 && !isInTest(method)) {
            return false;
        }
        if (method.getReturnType().getKind() != TypeKind.VOID) {
            return false;
        }
        Set<Modifier> modifiers = method.getModifiers();
        boolean takesStrings = method.getParameters().size() == 1 && isStrings(method.getParameters().get(0).asType());
        if (relaxedMain) {
            return !modifiers.contains(Modifier.PRIVATE)
                    && !modifiers.contains(Modifier.ABSTRACT)
                    && (takesStrings || method.getParameters().isEmpty());
        }
        return takesStrings && modifiers.contains(Modifier.PUBLIC) && modifiers.contains(Modifier.STATIC);
    }

    private boolean isInTest(ExecutableElement main) {
        // An inherited method has lost its tree if its class is compiled already.
        TreePath path = trees.getPath(main);
        // By the name's line: a solution could end in a modifier or an annotation.
        return path != null
                && path.getCompilationUnit() == unit
                && line(text.indexOf("main", (int) start(path.getLeaf()))) > sourceLines;
    }

    private boolean isStrings(TypeMirror type) {
        TypeMirror string = task.getElements().getTypeElement("java.lang.String").asType();
        return type.getKind() == TypeKind.ARRAY
                && task.getTypes().isSameType(((ArrayType) type).getComponentType(), string);
    }

    private long start(Tree tree) {
        return trees.getSourcePositions().getStartPosition(unit, tree);
    }

    private long end(Tree tree) {
        return trees.getSourcePositions().getEndPosition(unit, tree);
    }

    private long line(long position) {
        return unit.getLineMap().getLineNumber(Math.max(position, 0));
    }

    private final class ThrowFinder extends TreeScanner<Void, Void> {
        @Override
        public Void visitThrow(ThrowTree tree, Void nothing) {
            long first = line(start(tree));
            if (first > sourceLines) {
                String before = text.substring((int) unit.getLineMap().getStartPosition(first), (int) start(tree));
                for (long line = before.isBlank() ? first : first + 1; line <= line(end(tree)); line++) {
                    reportLines.add(Long.toString(line));
                }
            }
            return null;
        }
    }
}
