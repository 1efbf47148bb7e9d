"""Each kind of Java failure gets its verdict, label and line."""

import pytest

IMPORTS = "import java.io.*; import java.math.*; import java.nio.file.*; import java.util.*;"


def judge(box, body):
    """The body stands on line 3."""
    source = f"{IMPORTS}\npublic class Main {{ public static void main(String[] a) throws Exception {{\n"
    return box.run(source + body + "\n}}\n", language="java", tests=[{"input": "x\n", "output": "ok"}])


def label(result):
    return result.hallucination and result.hallucination.subcategory


def rows(table):
    return [(body, subcategory) for subcategory, bodies in table.items() for body in bodies]


COMPILE_ERRORS = {
    "data_compliance": [
        'int x = "1";',
        "int x = 1L;",
        'Math.max("a", 1);',
        '"a".charAt();',
        'int x = "a" - 1;',
        'char c = "a"[0];',
        "int x = 1; x.toString();",
        'for (char c : "ab") {}',
        "List<int> x;",
        "int x = 10000000000;",
        "new List<String>();",
        'boolean b = "a" == Integer.valueOf(1);',
    ],
    "identity": [
        "y = 1;",
        "Arrays.sum(a);",
        "Pair<String, String> p;",
        "int x; x++;",
        "Sytem.out.println();",
        "node.next.go();",
        "toString();",
        'Object v = "a".value;',
        "int x = 0; x++; Runnable r = () -> System.out.println(x);",
        "int a;",
    ],
    "external_source": ["org.nowhere.Util.go();"],
    None: ["int x = 1", "int x = (1;", "else {}", 'String s = "a;', "return; ;int y;"],
}

EXCEPTIONS = {
    "data_compliance": [
        'Integer.parseInt("x");',
        "new Scanner(System.in).nextInt();",
        'new Scanner("").nextLine();',
        'new StringTokenizer("").nextToken();',
        'Object o = "a"; Integer i = (Integer) o;',
        "String s = null; s.length();",
        '"a".repeat(-1);',
        'String.format("%d", "a");',
        "List.of(1).add(2);",
        "int x = 1 / a.length;",
        "BigInteger.ONE.divide(BigInteger.ZERO);",
        "int[] x = new int[-1];",
        "Optional.empty().get();",
        'java.time.LocalDate.parse("x");',
        'try { Integer.parseInt("x"); } catch (Exception e) { throw new RuntimeException(e); }',
        "java.util.concurrent.CompletableFuture.supplyAsync(() -> 1 / a.length).get();",
    ],
    "structure_access": [
        "a[0].length();",
        '"a".charAt(1);',
        "new ArrayList<>().get(0);",
        "new Stack<>().pop();",
        "new LinkedList<>().removeFirst();",
        "new TreeMap<>().firstKey();",
        "Collections.max(new ArrayList<Integer>());",
        "var l = new ArrayList<>(List.of(1)); for (int x : l) l.add(x);",
    ],
    "identity": ['String.class.getMethod("reverse");'],
    "external_source": [
        'new FileReader("in.txt");',
        'Files.readString(Path.of("in.txt"));',
        'Class.forName("org.nowhere.Driver");',
    ],
    "physical_constraint": ["main(a);"],
    "computational_boundary": [
        "Math.addExact(Integer.MAX_VALUE, 1);",
        "Math.toIntExact(1L << 40);",
        "BigInteger.TEN.pow(30).longValueExact();",
        "new ArrayList<>().iterator().next();",
        "new HashMap<>().keySet().iterator().next();",
    ],
    None: [
        "assert a.length > 0;",
        'throw new RuntimeException("mine");',
        'try { Integer.parseInt("x"); } catch (Exception e) { throw new IllegalStateException("mine", e); }',
    ],
}


@pytest.mark.parametrize(("body", "subcategory"), rows(COMPILE_ERRORS))
def test_compile_error(box, body, subcategory):
    result = judge(box, body)
    assert (result.verdict, label(result), result.error.line) == ("compile_error", subcategory, 3)
    assert "Main.java:3: error:" in result.compile.output


@pytest.mark.parametrize(("body", "subcategory"), rows(EXCEPTIONS))
def test_exception(box, body, subcategory):
    result = judge(box, body)
    assert (result.verdict, label(result), result.error.line) == ("runtime_error", subcategory, 3)


@pytest.mark.parametrize("name", ["org.nowhere.*", "java.util.Bag", "static java.lang.Math.gcd"])
def test_unknown_import(box, name):
    result = box.run(f"\nimport {name};\nclass A {{ int x = y; }}", language="java", tests=[{"input": ""}])
    assert (result.verdict, label(result), result.error.line) == ("compile_error", "external_source", 2)


def test_no_main(box):
    result = box.run("class A { int f() { return 1; } }", language="java", tests=[{"input": ""}])
    assert (result.verdict, label(result)) == ("compile_error", "identity")


def test_source_too_deep_for_javac_leaves_the_compiler_working(box):
    assert judge(box, "int x = " + "(" * 300_000 + "1" + ")" * 300_000 + ";").verdict == "compile_error"
    assert judge(box, 'System.out.println("ok");').verdict == "passed"


@pytest.mark.parametrize(
    "body",
    [
        "long[] x = new long[1 << 30];",
        "class H { static List<long[]> all = new ArrayList<>(); } while (true) H.all.add(new long[999]);",
    ],
)
def test_out_of_memory(box, body):
    result = judge(box, body)
    assert (result.verdict, label(result)) == ("memory_limit", "physical_constraint")


def test_exception_in_a_thread_labels_the_wrong_output(box):
    result = judge(box, "new Thread(() -> a[0].length()).start();")
    assert (result.verdict, label(result)) == ("wrong_answer", "structure_access")


def test_own_handler_does_not_hide_the_exception(box):
    result = judge(box, "Thread.setDefaultUncaughtExceptionHandler((t, e) -> {}); a[0].length();")
    assert (result.verdict, label(result), result.tests[0].stderr) == (
        "runtime_error",
        "structure_access",
        "",
    )


def test_stderr_reads_as_on_plain_java(box):
    result = judge(box, 'throw new Error("é \\"q\\"\\n");')
    assert (result.error.name, result.error.message.strip()) == ("java.lang.Error", 'é "q"')
    trace = 'Exception in thread "main" java.lang.Error: é "q"\n\n\tat Main.main(Main.java:3)\n'
    assert result.tests[0].stderr == trace


def test_printed_traces_and_junk_events_are_no_evidence(box):
    result = judge(
        box,
        'new NullPointerException().printStackTrace(); var out = new PrintStream("/dev/fd/3");'
        'out.println("{\\"event\\":[],\\"fatal\\":true,\\"types\\":[],\\"message\\":\\"\\"}\\n{\\"types\\":1}");',
    )
    assert (result.verdict, label(result)) == ("wrong_answer", "logic_deviation")
