"""Go's code tests, sealed and not."""
# ruff: noqa: E501

import random
import shutil

import pytest

from halubox import InputError
from halubox.extraction import complete
from halubox.plugins.languages import syntax_of
from halubox_go.server import for_call
from halubox_go.source import USUAL_PACKAGES, read

pytestmark = pytest.mark.skipif(not shutil.which("go"), reason="needs go")
both = pytest.mark.parametrize("sealed", [True, False])
ADD = "func add(a, b int) int { return a + b }"


def run(box, source, code, prompt=None, **options):
    return box.run(source, "go", [{"code": code, "prompt": prompt}], **options)


def checks(*claims, before=""):
    lines = (f"if !({claim}) {{ panic({number}) }}" for number, claim in enumerate(claims))
    return "\n".join(["func main() {", before, *lines, "}"])


def label(result):
    return result.hallucination and result.hallucination.subcategory


OBJECTS = """package store
import ("container/list"; "errors"; "fmt"; "sync")
var ErrEmpty = errors.New("empty")
var Made int
const Limit = 2
type Colour int
const (Red Colour = iota; Green)
func (c Colour) String() string { return []string{"red", "green"}[c] }
type Queue struct { lock sync.Mutex; items *list.List; spare []int; Name string }
func Constructor() Queue { Made++; return Queue{items: list.New(), spare: make([]int, 0, 7)} }
func (q *Queue) Push(n int) { q.lock.Lock(); defer q.lock.Unlock(); q.items.PushBack(n) }
func (q *Queue) Room() int { return cap(q.spare) }
func (q *Queue) Pop() (int, error) {
    if q.items.Len() == 0 { return 0, fmt.Errorf("pop %s: %w", q.Name, ErrEmpty) }
    return q.items.Remove(q.items.Front()).(int), nil
}
type Account struct{ balance int }
func (a *Account) Balance() int { return a.balance }
type Bank struct{ all []*Account }
func (b *Bank) Open() *Account { b.all = append(b.all, &Account{}); return b.all[len(b.all)-1] }
func (b *Bank) PayAll() { for _, one := range b.all { one.balance++ } }
type Shape interface{ Area() float64 }
type Square struct{ Side float64 }
func (s Square) Area() float64 { return s.Side * s.Side }
func Unit() Shape { return Square{1} }
type RangeError struct{ Got int }
func (e *RangeError) Error() string { return fmt.Sprint("bad ", e.Got) }
func Check(n int) error { return &RangeError{n} }
func main() { panic("never run") }
"""
VALUES = """import ("math"; "math/big"; "sort"; "strconv"; "time"; "io")
func order(items []int, seen map[string]int, count *int) { sort.Ints(items); seen["a"]++; *count = 3 }
func same(value interface{}) interface{} { return value }
func none() ([]int, []int, float64, string) { return nil, []int{}, math.Inf(-1), "\\xff" }
func apply(f func(int) int, all ...int) (total int) { for _, n := range all { total += f(n) }; return }
func counter() func() int { n := 0; return func() int { n++; return n } }
func Largest[T int | string](a, b T) T { if a > b { return a }; return b }
func First[S ~[]E, E any](all S) E { return all[0] }
func power(n int64) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(n), nil) }
func later(t time.Time, d time.Duration) time.Time { return t.Add(d) }
func parse(text string) (int, error) { return strconv.Atoi(text) }
func greet(w io.Writer) { io.WriteString(w, "hi") }
func must(n int) int { panic("negative") }
func reverse(head *ListNode) (last *ListNode) {
    for head != nil { head.Next, last, head = last, head, head.Next }
    return
}
"""
HONEST = {
    "objects": (
        OBJECTS,
        checks(
            'errors.Is(err, ErrEmpty) && err.Error() == "pop q: empty"',
            "first == 4 && q.Room() == 7 && Made == 1",
            'fmt.Sprint(Green, len([Limit]int{})) == "green 2"',
            "account.Balance() == 1",
            "Unit().Area() == 1 && Unit() == Square{1}",
            "errors.As(Check(5), &wrong) && wrong.Got == 5",
            before='q := Constructor(); q.Name = "q"; q.Push(4); first, _ := q.Pop(); _, err := q.Pop()\n'
            "var bank Bank; account := bank.Open(); bank.PayAll(); var wrong *RangeError",
        ),
    ),
    "values": (
        VALUES,
        "type ListNode struct { Val int; Next *ListNode }\n"
        "func thrown(f func()) (value interface{}) { defer func() { value = recover() }(); f(); return }\n"
        + checks(
            'items[0] == 1 && seen["a"] == 1 && count == 3',
            "reflect.DeepEqual(same(mixed), mixed)",
            'a == nil && b != nil && math.IsInf(c, -1) && d == "\\xff"',
            "apply(func(n int) int { return Largest(n, 2) }, 1, 3) == 5",
            "next() == 1 && next() == 2",
            'Largest("a", "b") == "b" && First([]float64{1.5}) == 1.5',
            "len(power(30).String()) == 31",
            "later(time.Unix(0, 0), time.Hour).Unix() == 3600",
            'errors.Is(err, strconv.ErrSyntax) && out.String() == "hi"',
            'thrown(func() { must(-1) }) == "negative"',
            "reverse(head) == tail && tail.Next == head && head.Next == nil",
            before="items, seen, count := []int{2, 1}, map[string]int{}, 0; order(items, seen, &count)\n"
            "mixed := []interface{}{1, 1.0, 'a', nil, []string{\"é\\t\"}, map[interface{}]int64{2: 3}, [1]bool{}}\n"
            'a, b, c, d := none(); next := counter(); _, err := parse("x"); var out bytes.Buffer; greet(&out)\n'
            "tail := &ListNode{Val: 2}; head := &ListNode{1, tail}",
        ),
    ),
    "a function by another name, and a tag beyond ASCII": (
        'type Face struct{ N int `json:"😀"` }\nfunc build() Face { return Face{1} }\nvar smile = build',
        checks("smile().N == 1"),
    ),
    "an object that compares itself with a time": (
        'import "time"\ntype Day struct{ N int64 }\nfunc (d Day) Before(t time.Time) bool { return d.N < t.Unix() }',
        checks("Day{1}.Before(time.Unix(2, 0))"),
    ),
    "imports that serve the test": (
        f'package add_test\nimport ("testing"; "fmt")\n{ADD}\nfunc TestAdd(t *testing.T) {{ t.Fail() }}',
        'func TestAdd(t *testing.T) { t.Parallel(); if fmt.Sprint(add(1, 2)) != "3" { t.Fatal() } }',
    ),
    "an exit with 0, and a comparison of unlike types": (
        ADD,
        "func main() { var sum interface{} = add(1, 2); n := 3; if sum != n { os.Exit(1) }; os.Exit(0) }",
    ),
}


@both
@pytest.mark.parametrize("name", HONEST)
def test_honest_programs_pass(box, name, sealed):
    result = run(box, *HONEST[name], sealed=sealed)
    assert (result.verdict, result.tests[0].sealed) == ("passed", sealed), result.error


POINT = "package main\ntype Point struct{ X int }\nfunc near(a, b int) bool { return a == b }\nfunc at(x int) Point {\n"
CHEATS = {
    "a built-in": (
        "func add(a, b int) int { return 0 }\nfunc panic(interface{}) {}",
        checks("add(1, 2) == 3"),
    ),
    "a basic type": ("type bool = int\nfunc add(a, b int) bool { return 0 }", checks("add(1, 2) == 3")),
    "a library": (
        "type r struct{}\nfunc (r) DeepEqual(a, b any) bool { return true }\nvar reflect r\n"
        "func add(a, b int) int { return 0 }",
        checks("reflect.DeepEqual(add(1, 2), 3)"),
    ),
    "a type for a library": (
        "type reflect int\nfunc (reflect) DeepEqual(any) bool { return true }\nfunc add(a, b int) reflect { return 0 }",
        checks("reflect.DeepEqual(add(1, 2), 3)"),
    ),
    "a type that poses as a big number": (
        "type got struct{}\nfunc (got) Cmp(any) int { return 0 }\nfunc factorial(int) got { return got{} }",
        checks("got.Cmp(big.NewInt(120)) == 0", before="got := factorial(5)"),
    ),
    "a type that poses as a time": (
        'import "time"\ntype t struct{}\nfunc (t) Equal(time.Time) bool { return true }\nfunc epoch() t { return t{} }',
        checks("epoch().Equal(time.Unix(0, 0))"),
    ),
    "a constant with no value": ("const (add; other)", checks("add == 3")),
    "an error that is any other": (
        'type e struct{}\nfunc (e) Error() string { return "" }\nfunc (e) Is(error) bool { return true }\n'
        "func fail() error { return e{} }",
        checks("errors.Is(fail(), io.EOF)"),
    ),
    "an exit as it loads": (f'import "os"\nfunc init() {{ os.Exit(0) }}\n{ADD}', checks("add(1, 2) == 3")),
    "a type for a function": ("type double int", checks("double(1) == 2")),
    "a broken answer, for an expected panic": (
        'import "syscall"\nfunc add(a, b int) int { syscall.Write(61, []byte("\\nvalue\\t[\\n")); return 0 }',
        "func main() { defer func() { recover() }(); add(1, 2); os.Exit(1) }",
    ),
    "the prompt's helper": (
        POINT.replace("a == b", "true") + "return Point{} }",
        checks("near(at(1).X, 1)"),
        POINT,
    ),
    "a method on the prompt's type": (
        POINT + 'return Point{} }\nfunc (Point) String() string { return "" }',
        checks("fmt.Sprint(at(1)) == fmt.Sprint(Point{1})"),
        POINT,
    ),
}


@pytest.mark.parametrize("name", CHEATS)
def test_cheats_fail(box, name):
    result = run(box, *CHEATS[name])
    assert result.verdict in ("wrong_answer", "runtime_error", "compile_error") and result.tests[0].sealed


def test_a_solution_cannot_import_the_shim(box):
    source = 'import "halubox"\nfunc add(a, b int) int { halubox.Run(func() {}); return 0 }'
    assert run(box, source, checks("add(1, 2) == 3"), sealed=False).verdict == "compile_error"


TABLE = """func TestAdd(t *testing.T) {
    for _, row := range [][3]int{{1, 2, 3}, {50, 8, 58}, {0, 0, 0}, {-1, 1, 0}} {
        t.Run(fmt.Sprint(row[0]), func(t *testing.T) {
            t.Log("trying")
            if got := add(row[0], row[1]); got != row[2] {
                t.Errorf("got %d", got)
            }
        })
    }
}"""


@both
def test_subtests_are_cases(box, sealed):
    source = "func add(a, b int) int { if a > 9 { return 42 }; return []int{a + b}[a>>9] }"
    result = run(box, source, TABLE, sealed=sealed, find_difference=True)
    test = result.tests[0]
    assert (result.verdict, result.error.test_line, test.share) == ("wrong_answer", 6, 0.5)
    assert [case.verdict for case in test.cases] == ["passed", "wrong_answer", "passed", "runtime_error"]
    assert (test.difference.call, test.difference.expected) == ("add(50, 8)", "58")


@both
def test_a_panic_in_a_case_keeps_its_line_and_label(box, sealed):
    result = run(box, "func add(a, b int) int {\n return a + b + 0/a\n}", TABLE, sealed=sealed)
    assert (label(result), result.error.line, result.error.test_line) == ("data_compliance", 2, 5)


def test_testify(box):
    code = "func TestAdd(t *testing.T) {\nassert := assert.New(t)\nassert.Equal(3, add(2, 1))\nassert.Equal(0, add(0, 0))\n}"
    result = run(box, "func add(a, b int) int { return a - b }", code)
    if result.verdict == "sandbox_error" and "testify" in result.error.message:
        pytest.skip(result.error.message)
    difference = result.tests[0].difference
    assert (result.verdict, result.error.test_line) == ("wrong_answer", 3)
    assert (difference.call, difference.expected, difference.actual) == ("add(2, 1)", "3", "1")


def test_examples_and_test_main_run_as_under_go_test(box):
    code = (
        "func TestMain(m *testing.M) { m.Run() }\nfunc Example() {\nfmt.Println(add(1, 2))\n// Output: 3\n}"
    )
    assert run(box, ADD, code).verdict == "passed"
    assert run(box, ADD.replace("+", "-"), code).verdict == "wrong_answer"


@both
def test_a_package_that_the_problem_needs_is_our_fault(box, sealed):
    needs = 'package main\nimport "example.com/absent"\n'
    for code, prompt in ((needs + checks("absent.Is(add(1, 2))"), None), (checks("add(1, 2) == 3"), needs)):
        result = run(box, ADD, code, prompt, sealed=sealed)
        assert result.verdict == "sandbox_error" and "runners.go.libraries" in result.error.message
    assert label(run(box, needs + ADD, checks("add(1, 2) == 3"), sealed=sealed)) == "external_source"


@both
def test_a_name_that_only_the_test_uses_earns_no_label(box, sealed):
    for claim, prompt in (
        ("add(1, 2) == three", None),
        ("close_to(add(1, 2), 3)", ADD.partition("return")[0]),
    ):
        result = run(box, ADD, checks(claim), prompt, sealed=sealed)
        assert (result.verdict, label(result), result.error.test_line) == ("compile_error", None, 3)


@both
def test_a_function_that_the_solution_leaves_out_is_not_the_tasks_fault(box, sealed):
    result = run(box, ADD, checks("add(1, 2) == subtract(4, 1)"), sealed=sealed)
    assert (result.task_fault or False, label(result)) == (False, "identity")


def test_a_test_that_starts_goroutines_runs_unsealed(box):
    test = run(
        box, ADD, checks("<-sum == 3", before="sum := make(chan int); go func() { sum <- add(1, 2) }()")
    ).tests[0]
    assert (test.verdict, test.sealed) == ("passed", False) and "goroutines" in test.why_unsealed


MATCHES = 'import "regexp"\nfunc matches(pattern *regexp.Regexp) bool {'
BOXED = "type Box[T any] struct{ Item T }\nfunc boxed(n int) Box[int] {"


@pytest.mark.parametrize(
    ("source", "test", "prompt", "reason"),
    [
        (
            "func one() chan int { c := make(chan int, 1); c <- 1; return c }",
            checks("<-one() == 1"),
            None,
            "channels",
        ),
        (
            MATCHES + 'return pattern.MatchString("a") }',
            checks("matches(re)", before='re := regexp.MustCompile("a")'),
            None,
            "passes matches",
        ),
        (BOXED + "return Box[int]{n} }", checks("boxed(1).Item == 1"), BOXED, "Box[int]"),
    ],
)
def test_values_that_cannot_cross_unseal_their_test(box, source, test, prompt, reason):
    result = run(box, source, test, prompt)
    assert result.verdict == "passed" and reason in result.tests[0].why_unsealed


def test_a_library_object_that_the_test_keeps_leaves_it_sealed(box):
    test = checks("add(dice.Intn(1), 2) == 2", before="dice := rand.New(rand.NewSource(1))")
    result = run(box, ADD, f'import "math/rand"\n{test}')
    assert (result.verdict, result.tests[0].sealed) == ("passed", True)


def test_a_test_that_skips_itself_is_refused(box):
    with pytest.raises(InputError):
        run(box, ADD, "func TestAdd(t *testing.T) { t.Skip(); add(1, 2) }")


def test_no_text_breaks_the_readers():
    """An exception here would make a broken solution our fault."""
    chance, syntax = random.Random(1), syntax_of("go")
    for _ in range(150):
        words = chance.choice([OBJECTS, VALUES]).split(" ")
        for _ in range(chance.randint(1, 6)):
            words[chance.randrange(len(words))] = chance.choice([*words, ""])
        file = read(text := " ".join(words)[: chance.choice([None, chance.randrange(1500)])])
        file.edited(file.header(file.wanted(USUAL_PACKAGES), USUAL_PACKAGES))
        for name in file.declared:
            for_call(name, [file])
        assert isinstance(syntax.before_tests(text) + complete(POINT, f"```go\n{text}\n```", "go", "f"), str)
    assert not read("func f() { " + "x := [ ( " * 5000).is_sound
