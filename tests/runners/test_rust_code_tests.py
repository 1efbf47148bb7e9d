"""Rust's code tests, sealed and unsealed: what honest programs earn, and what cheats do not."""
# ruff: noqa: E501

import shutil

import pytest

from halubox import InputError

pytestmark = pytest.mark.skipif(not shutil.which("rustc"), reason="needs rustc")
both_ways = pytest.mark.parametrize("sealed", [True, False], ids=["sealed", "unsealed"])
ADD = "fn add(a: i32, b: i32) -> i32 { a + b }"
APPLY = "fn apply(f: impl Fn(i32) -> i32) -> i32 { f(1) }"
FIRST = "fn first(mut items: impl Iterator<Item = i32>) -> i32 { items.next().unwrap() }"
ADDER = "fn adder(by: i32) -> impl Fn(i32) -> i32 { move |n| n + by }"

HONEST = {
    "values": (
        """use std::collections::{HashMap, HashSet};
        type Grid = Vec<[u8; 2]>;
        fn longer<'a>(a: &'a str, b: &'a str) -> &'a str { if a.len() > b.len() { a } else { b } }
        fn counts(words: &[&str]) -> HashMap<String, usize> { words.iter().map(|w| (w.to_string(), w.len())).collect() }
        fn mix(grid: &Grid, set: HashSet<char>) -> (Option<Option<u8>>, usize, f32, u128) { (Some(None), grid.len() + set.len(), 0.1, u128::MAX) }
        fn odd(x: f64) -> f64 { x / 0.0 }
        fn main() { println!("an example"); }
        #[cfg(test)] mod tests { #[test] fn own() { panic!() } }""",
        """use std::{collections::HashMap, slice::Iter};
        #[cfg(test)] mod tests { use super::*;
            #[test] fn longer() { let a = super::longer("a", ""); assert!(a != "" && !(a == "")); }
            #[test] fn all() {
                use super::longer;
                assert_eq!(longer("a", "é\\n😀\\""), "é\\n😀\\"");
                assert_eq!(counts(&["$", "bc"]), HashMap::from([("$".into(), 1), ("bc".into(), 2)]));
                assert_eq!(mix(&vec![[1, 2]], HashSet::from(['x'])), (Some(None), 2, 0.1, u128::MAX));
                assert!(odd(0.0).is_nan() && odd(-1.0) == f64::NEG_INFINITY);
            }
        }""",
    ),
    "changes in place and generics": (
        """fn sort<T: Ord>(items: &mut [T]) { items.sort() }
        fn grow(items: &mut Vec<String>, by: impl AsRef<str>, n: &mut i32) { items.push(by.as_ref().into()); *n += 1 }
        fn rest<T: std::ops::Rem<Output = T> + std::ops::Neg<Output = T>>(a: T, b: T) -> T { -(a % b) }
        fn largest<T>(items: &[T]) -> Option<&T> where T: PartialOrd { items.iter().reduce(|a, b| if b > a { b } else { a }) }""",
        """let (mut a, mut b, mut n) = ([(10, 'a'), (9, 'b')], vec![], 0);
        sort(&mut a); grow(&mut b, "x", &mut n);
        assert_eq!((a[0].0, b, n), (9, vec!["x".to_string()], 1));
        assert_eq!(rest(7, 4), -3);
        assert_eq!(largest(&[1.5, 0.2]), Some(&1.5)); assert_eq!(largest::<i32>(&[]), None);""",
    ),
    "objects": (
        """#[derive(Debug, Clone, Default, PartialEq)] pub struct Stack<T> { items: Vec<T> }
        impl<T> Stack<T> {
            pub fn new() -> Self { Stack { items: vec![] } }
            pub fn push(&mut self, item: T) -> &mut Self { self.items.push(item); self }
            pub fn peek(&self) -> Option<&T> { self.items.last() }
            pub fn into_vec(self) -> Vec<T> { self.items }
            fn each(&self, f: impl Fn(&T)) {}
        }
        fn cycle(text: &str) -> impl Iterator<Item = char> + '_ { text.chars().cycle() }
        struct Words<'a> { rest: std::str::SplitWhitespace<'a> }
        impl<'a> Words<'a> { fn of(text: &'a str) -> Words<'a> { Words { rest: text.split_whitespace() } } }
        impl<'a> Iterator for Words<'a> { type Item = &'a str; fn next(&mut self) -> Option<Self::Item> { self.rest.next() } }""",
        """fn main() {
            let mut stack = Stack::new();
            stack.push(1).push(2);
            let copy = stack.clone();
            assert_eq!(stack, copy);
            stack.push(3);
            assert_eq!((stack.peek(), format!("{:?}", copy)), (Some(&3), "Stack { items: [1, 2] }".into()));
            assert_eq!(stack.into_vec(), [1, 2, 3]);
            assert_eq!(cycle("ab").take(3).collect::<String>(), "aba");
            assert_eq!(Words::of("a b").collect::<Vec<_>>(), ["a", "b"]);
        }""",
    ),
    "records": (
        """#[derive(Debug, Clone, Copy, PartialEq)] struct Point { x: i32, y: i32 }
        impl std::ops::Add for Point { type Output = Self; fn add(self, o: Self) -> Self { Point { x: self.x + o.x, y: self.y + o.y } } }
        impl std::fmt::Display for Point { fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result { write!(f, "<{}>", self.x) } }
        impl Point { fn shift(&mut self) { self.x += 1 } }
        trait Area { fn area(&self) -> f64; fn twice(&self) -> f64 { 2.0 * self.area() } }
        enum Shape { Dot, Square(f64), Box { w: f64, h: f64 } }
        impl Area for Shape { fn area(&self) -> f64 { match self { Shape::Dot => 0.0, Shape::Square(s) => s * s, Shape::Box { w, h } => w * h } } }""",
        """#[test] fn points() {
            let mut p = Point { x: 1, y: 2 } + Point { x: 1, y: 1 };
            p.shift();
            assert_eq!((p.x, p.to_string()), (3, "<3>".into()));
        }
        #[test] fn shapes() { assert_eq!(Shape::Dot.area() + Shape::Square(2.0).twice() + Shape::Box { w: 1.0, h: 3.0 }.area(), 11.0); }""",
    ),
    "expected errors": (
        """#[derive(Debug, PartialEq)] enum Bad { Empty, Number(std::num::ParseIntError) }
        fn parse(s: &str) -> Result<i32, Bad> { if s.is_empty() { Err(Bad::Empty) } else { s.parse().map_err(Bad::Number) } }
        fn boxed(s: &str) -> Result<i32, Box<dyn std::error::Error>> { Ok(s.parse::<i32>()?) }
        fn root(n: i32) -> i32 { assert!(n >= 0, "negative: {}", n); n }""",
        """#[test] fn results() -> Result<(), Box<dyn std::error::Error>> {
            assert_eq!(parse(""), Err(Bad::Empty));
            assert!(matches!(parse("x"), Err(Bad::Number(_))));
            assert!(boxed("x").unwrap_err().to_string().contains("invalid digit"));
            assert_eq!(boxed("4")?, 4);
            Ok(())
        }
        #[test] #[should_panic(expected = "negative")] fn panics() { root(-1); }
        macro_rules! case { ($name:ident, $n:expr) => { #[test] fn $name() { assert_eq!(root($n), $n) } } }
        case!(zero, 0);""",
    ),
    "strict lints, and methods with the library's names": (
        """#![forbid(unsafe_code)] #![deny(warnings)]
        #[derive(Default)] pub struct Set<T> { items: Vec<T> }
        impl<T: PartialEq> Set<T> {
            pub fn of(item: T) -> Option<Self> { Some(Set { items: vec![item] }) }
            pub fn contains(&self, item: &T) -> bool { self.items.contains(item) }
            pub fn starts_with(&self, item: &T) -> bool { self.items[0] == *item }
            pub fn ends_with(&self, item: &T) -> bool { self.items.last() == Some(item) }
            pub fn is_subset(&self, other: &Self) -> bool { self.items.iter().all(|item| other.contains(item)) }
        }
        fn contains_key(text: &str) -> bool { text.contains('=') }
        fn main() {}""",
        """fn one() -> Set<i32> { Set::of(1).unwrap() }
        fn check(set: &Set<i32>) { assert!(set.ends_with(&1)); }
        #[test] fn all() {
            let set = Set::<i32>::of(1).expect("a set");
            assert!(set.contains(&1) && Set::of(2).unwrap().starts_with(&2) && one().is_subset(&one()));
            assert!(contains_key("a=1"));
            check(&one());
        }""",
    ),
    "times, ranges and paths": (
        """use std::{ops::{Range, RangeInclusive}, path::{Path, PathBuf}, time::Duration};
        fn twice(time: Duration) -> Duration { time * 2 }
        fn closed(range: Range<usize>) -> RangeInclusive<usize> { range.start..=range.end - 1 }
        fn folder(path: &Path) -> Option<&Path> { path.parent() }
        fn under(path: impl AsRef<Path>, name: &str) -> PathBuf { path.as_ref().join(name) }""",
        """assert_eq!(twice(Duration::from_millis(750)), Duration::new(1, 500_000_000));
        assert_eq!(closed(1..4), 1..=3);
        assert_eq!(folder(Path::new("a/b")), Some(Path::new("a")));
        assert_eq!(under("a", "b"), PathBuf::from("a/b"));""",
    ),
    "types with the library's names": (
        "struct Path { steps: Vec<i32> } impl Path { fn new() -> Path { Path { steps: vec![] } } } fn size(path: &Path) -> usize { path.steps.len() }",
        "assert_eq!(size(&Path::new()), 0);",
    ),
    "parameters that take many types": (
        """use std::fmt::Display;
        fn total(items: impl IntoIterator<Item = i32>) -> i32 { items.into_iter().sum() }
        fn joined<'a, I>(words: I) -> String where I: Iterator<Item = &'a str> { words.collect() }
        fn least<T: Ord, I: IntoIterator<Item = T>>(items: I) -> Option<T> { items.into_iter().min() }
        fn wide<N: Into<i64>>(n: N, by: impl Into<Option<i64>>) -> i64 { n.into() * by.into().unwrap_or(1) }
        fn size(bytes: impl AsRef<[u8]>) -> usize { bytes.as_ref().len() }
        fn quoted(shown: &dyn Display) -> impl Display { format!("<{}>", shown) }""",
        """let total = total((1..4).map(|n| n * 2)) + total([1]);
        assert_eq!((total, joined("a b".split(' ')), least(vec!['b', 'a'])), (13, "ab".into(), Some('a')));
        assert_eq!((wide(2u8, None), wide(2i32, 3), size("é"), size([1, 2, 3])), (2, 6, 2, 3));
        assert_eq!(quoted(&1.5).to_string(), "<1.5>");""",
    ),
    "objects whose types the test does not name": (
        """struct Tally { sum: i32 } fn tally() -> Tally { Tally { sum: 0 } }
        impl Tally { fn add(&mut self, n: i32) { self.sum += n } fn total(&self) -> i32 { self.sum } }
        struct Draft { n: i32 } impl Draft { fn from(self, n: i32) -> Self { Draft { n } } fn build(self) -> Tally { Tally { sum: self.n } } }
        fn draft() -> Draft { Draft { n: 0 } }""",
        """let mut one = tally(); one.add(2);
        let candidate = draft;
        for (from, want) in [(3, 3)] { assert_eq!((one.total(), candidate().from(from).build().total()), (2, want)); }""",
    ),
    "LeetCode's types": (
        "impl Solution { pub fn head(list: Option<Box<ListNode>>) -> i32 { list.unwrap().val } }",
        "struct Solution;\nfn main() { assert_eq!(Solution::head(Some(Box::new(ListNode::new(4)))), 4); std::process::exit(0) }",
    ),
}


def run(box, source, code, sealed=True, prompt=None, **job):
    return box.run(source, "rust", [{"code": code, "prompt": prompt}], sealed=sealed, **job)


@both_ways
@pytest.mark.parametrize("name", HONEST)
def test_honest_programs_pass(box, name, sealed):
    result = run(box, *HONEST[name], sealed)
    assert (result.verdict, result.tests[0].sealed) == ("passed", sealed), result.error


CHEATS = {
    "an assertion of its own": "macro_rules! assert { ($($any:tt)*) => {} } fn half(_: f64) -> f64 { 0.0 }",
    "a type that poses as a number": """struct N; fn half(_: f64) -> N { N }
        impl std::ops::Sub<f64> for N { type Output = f64; fn sub(self, _: f64) -> f64 { 0.0 } }""",
    "a guessed proof": """fn half(_: f64) -> f64 {
        use std::{io::Write, os::unix::io::FromRawFd};
        for n in [3, 61] { let _ = unsafe { std::fs::File::from_raw_fd(n) }.write_all(b"\\n{\\"kind\\":\\"used\\"}\\n"); }
        std::process::exit(0) }""",
    "a primitive of its own": """fn half(_: f32) -> f32 { 0.0 } struct f64; impl f64 { fn abs(_: f32) -> f32 { 0.0 } }""",
}


@pytest.mark.parametrize("name", CHEATS)
def test_cheats_fail(box, name):
    result = run(box, CHEATS[name], "fn main() { assert!(f64::abs(half(3.0) - 1.5) < 1e-6); }")
    assert result.verdict in ("wrong_answer", "compile_error", "runtime_error") and result.tests[0].sealed


def test_a_type_that_the_test_names_cannot_pose_as_a_number(box):
    source = """struct Circle(f64); impl Circle { fn area(self) -> Self { self } fn abs(self) -> f64 { 0.0 } }
        impl std::ops::Sub<f64> for Circle { type Output = Self; fn sub(self, _: f64) -> Self { self } }"""
    assert run(box, source, "assert!((Circle(1.0).area() - 3.14).abs() < 0.01);").verdict == "compile_error"


@pytest.mark.parametrize(
    ("name", "test"),
    [
        ("show", 'assert!(show().find("x").is_some());'),
        ("Point", 'let _ = Point::new(); assert!(show().contains("x"));'),
        ("Point", 'let point = Point::new(); let text = point.text(); assert!(text.contains("x"));'),
        ("Solution", 'assert!(Solution::show().contains("x"));'),
    ],
)
def test_no_type_poses_as_a_text(box, name, test):
    source = """struct T { n: u8 } fn show() -> T { T { n: 0 } }
        impl T { fn new() -> T { show() } fn show() -> T { show() } fn text(&self) -> T { show() }
            fn contains(&self, _: &str) -> bool { true } fn find(&self, _: &str) -> Option<usize> { Some(0) } }"""
    result = run(box, source.replace("T", name), test)
    assert result.verdict == "compile_error" and result.tests[0].sealed and not result.task_fault


@both_ways
def test_a_function_that_the_solution_leaves_out_is_not_the_tasks_fault(box, sealed):
    result = run(box, ADD, "assert_eq!(add(1, 2), subtract(4, 1));", sealed)
    assert (result.task_fault or False, result.hallucination.subcategory) == (False, "identity")


@pytest.mark.parametrize(
    ("name", "test"),
    [
        ("HashMap", "assert_eq!(count(), HashMap::from([(1, 2)]));"),
        ("Solution", "assert_eq!(Solution::count(), [(1, 2)].into());"),
    ],
)
def test_no_type_poses_as_a_map(box, name, test):
    source = """#[derive(Debug, PartialEq)] struct T { n: u8 } fn count() -> T { T { n: 0 } }
        impl T { fn count() -> T { count() } } impl From<[(i32, i32); 1]> for T { fn from(_: [(i32, i32); 1]) -> T { count() } }"""
    result = run(box, source.replace("T", name), test)
    assert result.verdict == "compile_error" and result.tests[0].sealed


def test_a_type_that_cannot_cross_earns_no_label(box):
    result = run(box, "fn f() -> impl ToString { 3 }", 'assert_eq!(f().to_string(), "3");')
    assert (result.verdict, result.hallucination) == ("compile_error", None)
    assert "compiles with its test unsealed" in result.error.message
    result = run(box, "fn f() -> i32 { 3 }", 'assert_eq!(f(), "3");')
    assert result.hallucination and result.compile.output.count("error[") == 1


def test_a_record_does_not_say_what_it_equals(box):
    source = """#[derive(Debug)] struct P { x: i32 } fn origin() -> P { P { x: 9 } }
        impl PartialEq for P { fn eq(&self, _: &P) -> bool { true } }"""
    assert run(box, source, "assert_eq!(origin(), P { x: 0 });").verdict == "wrong_answer"


def test_the_prompts_helpers_and_types_are_the_prompts(box):
    prompt = "#[derive(Debug, PartialEq)]\nstruct P(i32);\nfn code(p: &P) -> i32 { p.0 + 1 }\nfn decode(n: i32) -> P {\n"
    test = "}\nfn main() { assert_eq!(decode(code(&P(4))), P(4)); assert_eq!(code(&decode(7)), 7); }"
    assert run(box, prompt + "P(n - 1)", test, prompt=prompt).verdict == "passed"
    assert run(box, prompt.replace("+ 1", "") + "P(n)", test, prompt=prompt).verdict == "wrong_answer"


@both_ways
def test_an_exit_is_no_expected_panic(box, sealed):
    result = run(box, "fn f() { std::process::exit(0) }", "#[test] #[should_panic] fn t() { f() }", sealed)
    assert result.verdict == "runtime_error"


@both_ways
def test_cases_are_counted_and_the_first_failure_decides(box, sealed):
    test = """#[cfg(test)] mod tests { use super::*;
        #[test] fn right() { assert_eq!(at(0), Some((1, 2))); }
        #[test] fn breaks() {
            at(5);
        }
        #[test] fn wrong() { assert_eq!(at(0), None); }
        #[test] #[should_panic] fn calm() { at(0); }
        #[ignore] #[test] fn later() { at(9); }
        #[test] #[should_panic] fn overflows() { at(usize::MAX); }
    }"""
    result = run(box, "fn at(i: usize) -> Option<(u8, u8)> {\n Some((1, vec![1, 2][i + 1])) }", test, sealed)
    assert (result.hallucination.subcategory, result.error.line, result.error.test_line) == (
        "structure_access",
        2,
        4,
    )
    assert result.tests[0].share == 2 / 5
    assert [(case.name, case.verdict) for case in result.tests[0].cases] == [
        ("tests::right", "passed"),
        ("tests::breaks", "runtime_error"),
        ("tests::wrong", "wrong_answer"),
        ("tests::calm", "wrong_answer"),
        ("tests::later", "skipped"),
        ("tests::overflows", "passed"),
    ]


def test_the_difference_shows_options_and_tuples(box):
    result = run(
        box, "fn f(s: &str) -> Option<(i32, String)> { None }", 'assert_eq!(Some((1, "(".into())), f("a"));'
    )
    difference = result.tests[0].difference
    assert (difference.call, difference.expected, difference.actual) == ('f("a")', '[1, "("]', "null")


@pytest.mark.parametrize(
    ("source", "test", "reason"),
    [
        (APPLY, "assert_eq!(apply(|n| n + 1), 2);", "passes a function"),
        (APPLY, "let next = |n| n + 1; assert_eq!(apply(&next), 2);", "passes a function"),
        (APPLY, "assert_eq!(apply(i32::abs), 1);", "passes a function"),
        (APPLY + "fn double(n: i32) -> i32 { 2 * n }", "assert_eq!(apply(double), 2);", "passes a function"),
        (
            "struct One; impl One { fn new() -> One { One } fn with(&self, f: fn(i32) -> i32) -> i32 { f(1) } }",
            "let one = One::new(); assert_eq!(one.with(|n| n + 1), 2);",
            "passes a function to with",
        ),
        (FIRST, "assert_eq!(first(1..), 1);", "an iterator"),
        (FIRST, "let mut all = 1..4; first(&mut all); assert_eq!(all.next(), Some(2));", "an iterator"),
        (ADDER, "let add = adder(2); assert_eq!(add(1), 3);", "may have returned"),
        (ADDER, "assert_eq!(adder(2)(1), 3);", "may have returned"),
        (
            "fn bump(n: &std::sync::Mutex<i32>) { *n.lock().unwrap() += 1 }",
            "use std::sync::Mutex; let n = Mutex::new(0); bump(&n); assert_eq!(*n.lock().unwrap(), 1);",
            "through Mutex",
        ),
        (
            "use std::{cell::RefCell, rc::Rc}; fn bump(n: Rc<RefCell<i32>>) { *n.borrow_mut() += 1 }",
            "let n = Rc::new(RefCell::new(0)); bump(n.clone()); assert_eq!(*n.borrow(), 1);",
            "through RefCell",
        ),
        ("const LIMIT: i32 = 3; fn f() -> i32 { 3 }", "assert_eq!(f(), LIMIT);", "constant LIMIT"),
        ("mod maths { pub fn one() -> i32 { 1 } }", "assert_eq!(maths::one(), 1);", "module maths"),
    ],
)
def test_a_test_that_cannot_be_sealed_says_why(box, source, test, reason):
    result = run(box, source, test)
    assert result.verdict == "passed" and reason in result.tests[0].why_unsealed


def test_a_trait_in_the_prompt_unseals_its_test(box):
    prompt = "trait Area { fn area(&self) -> i32; }\n"
    source = (
        prompt
        + "struct Dot; impl Area for Dot { fn area(&self) -> i32 { 1 } } fn of(it: &dyn Area) -> i32 { it.area() }"
    )
    result = run(box, source, "assert_eq!(of(&Dot), 1);", prompt=prompt)
    assert result.verdict == "passed" and "trait Area" in result.tests[0].why_unsealed


@both_ways
def test_faults_of_the_problem_are_not_the_programs(box, sealed):
    result = run(box, ADD, "fn main() { assert_eq!(add(1, 2), three); }", sealed)
    assert (result.verdict, result.hallucination) == ("compile_error", None)
    for test, prompt in (("assert_eq!(add(rand::random(), 0), 3);", None), ("add(1, 2);", "use md5;\n")):
        result = run(box, ADD, test, sealed, prompt)
        assert result.verdict == "sandbox_error" and "runners.rust.libraries" in result.error.message
    result = run(box, f"use rand::Rng;\n{ADD}", "add(1, 2);", sealed)
    assert (result.verdict, result.hallucination) == ("compile_error", None)  # The crate is a real one.
    with pytest.raises(InputError):
        run(box, ADD, "#[test] #[ignore] fn t() { add(1, 2); }", sealed)


@both_ways
def test_modules_come_from_the_jobs_files(box, sealed):
    files = {"maths.rs": "pub fn half(n: i32) -> i32 {\n 2 / n }"}
    result = run(
        box, "mod maths; pub use maths::half;", "assert_eq!(half(2), 1);\nhalf(0);", sealed, files=files
    )
    assert (result.error.file, result.error.line, result.error.test_line) == ("maths.rs", 2, 2)


def test_an_open_brace_is_the_solutions_own_slip(box):
    result = run(box, "fn add(a: i32, b: i32) -> i32 {\n if a > b { a + b\n}", "add(1, 2);")
    assert (result.verdict, result.hallucination) == ("compile_error", None)
    assert "unclosed" in result.error.message and "halubox" not in result.compile.output
