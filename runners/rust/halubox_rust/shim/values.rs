//! How the standard library's types, and LeetCode's nodes, become values and are rebuilt from them.

use crate::{usual::*, Value};
use std::hash::Hash;

pub trait Put {
    fn put(&self) -> Value;
    /// The value of an option that holds nothing. For a node it is the empty list.
    fn none() -> &'static str {
        "null"
    }
}

pub trait Get: Sized {
    fn get(value: &Value) -> Option<Self>;
}

pub trait Wire: Put + Get {}
impl<T: Put + Get> Wire for T {}

/// `[generics] type: |self| value, |value| option of self;`
macro_rules! wire {
    ($([$($generic:tt)*] $type:ty: |$this:ident| $put:expr, |$value:ident| $get:expr;)*) => {$(
        impl<$($generic)*> Put for $type { fn put(&self) -> Value { let $this = self; $put } }
        impl<$($generic)*> Get for $type { fn get($value: &Value) -> Option<Self> { $get } }
    )*};
}
macro_rules! integers {
    ($($type:ty)*) => {wire! {$([] $type: |n| Value::Word(n.to_string()), |v| whole(v)?.parse().ok();)*}};
}
macro_rules! tuples {
    ($(($($type:ident $at:tt)*))*) => {wire! {$(
        [$($type: Wire),*] ($($type,)*): |t| Value::List(vec![$(t.$at.put()),*]),
            |v| v.items().filter(|items| items.len() == [$($at),*].len()).and_then(|items| Some(($($type::get(&items[$at])?,)*)));
    )*}};
}
macro_rules! pointers {
    ($($type:ident)*) => {$(
        impl<T: Put> Put for $type<T> {
            fn put(&self) -> Value { T::put(self) }
            fn none() -> &'static str { T::none() }
        }
        impl<T: Get> Get for $type<T> { fn get(value: &Value) -> Option<Self> { T::get(value).map($type::new) } }
    )*};
}

fn whole(value: &Value) -> Option<&str> {
    value.word().map(|word| word.strip_suffix(".0").unwrap_or(word))
}

fn float(number: &dyn fmt::Debug) -> Value {
    Value::Word(format!("{number:?}").replace("inf", "Infinity"))
}

fn list<'a, T: Put + 'a>(items: impl IntoIterator<Item = &'a T>) -> Value {
    let mut values = vec![];
    for item in items {
        values.push(item.put());
    }
    Value::List(values)
}

// Plain loops cost each program's build far less than iterator adapters do.
fn items<T: Get>(value: &Value) -> Option<Vec<T>> {
    let mut items = vec![];
    for item in value.items()? {
        items.push(T::get(item)?);
    }
    Some(items)
}

fn map<'a, K: Put + 'a, V: Put + 'a>(pairs: impl IntoIterator<Item = (&'a K, &'a V)>) -> Value {
    Value::List(pairs.into_iter().map(|(key, item)| Value::List(vec![key.put(), item.put()])).collect()).tagged("map")
}

fn pairs<K: Wire, V: Wire>(value: &Value) -> Option<Vec<(K, V)>> {
    let key = |text: &String| K::get(&text.put()).or_else(|| K::get(&Value::Word(text.clone())));
    match (value.untagged("map"), value) {
        (Some(pairs), _) => items(pairs),
        (_, Value::Map(members)) => members.iter().map(|(name, item)| Some((key(name)?, V::get(item)?))).collect(),
        _ => None,
    }
}

/// The standard library's parse errors can be made only by failing to parse.
fn parse_error<T: FromStr>(value: &Value) -> Option<T::Err> where T::Err: ToString {
    let message = String::get(value)?;
    ["", "x", "999", "-999"].iter().filter_map(|text| text.parse::<T>().err()).find(|error| error.to_string() == message)
}

integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);
tuples!((A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4) (A 0 B 1 C 2 D 3 E 4 F 5));
pointers!(Box Rc Arc);
wire! {
    [] (): |_unit| Value::Word("null".into()), |v| (v.word()? == "null").then_some(());
    [] bool: |b| Value::Word(b.to_string()), |v| v.word()?.parse().ok();
    [] f32: |x| float(x), |v| v.word()?.parse().ok();
    [] f64: |x| float(x), |v| v.word()?.parse().ok();
    [] char: |c| Value::Text(c.to_string()), |v| String::get(v)?.parse().ok();
    [] String: |s| Value::Text(s.clone()), |v| if let Value::Text(text) = v { Some(text.clone()) } else { None };
    [] Cow<'_, str>: |s| str::put(s), |v| String::get(v).map(Cow::Owned);
    [] Ordering: |o| (*o as i8).put(), |v| Some(i8::get(v)?.cmp(&0));
    [] ParseIntError: |e| e.to_string().put(), |v| parse_error::<i8>(v);
    [] ParseFloatError: |e| e.to_string().put(), |v| parse_error::<f64>(v);
    [] Duration: |d| (d.as_secs(), d.subsec_nanos()).put(),
        |v| Get::get(v).filter(|&(_, nanos)| nanos < 1_000_000_000).map(|(secs, nanos)| Duration::new(secs, nanos));
    [] PathBuf: |p| Path::put(p), |v| String::get(v).map(PathBuf::from);
    [T: Wire] Range<T>: |r| list([&r.start, &r.end]), |v| Get::get(v).map(|(start, end)| start..end);
    [T: Wire] RangeInclusive<T>: |r| list([r.start(), r.end()]), |v| Get::get(v).map(|(start, end)| start..=end);
    [T: Wire] Reverse<T>: |r| r.0.put(), |v| T::get(v).map(Reverse);
    [T: Wire] Vec<T>: |s| list(s), |v| items(v);
    [T: Wire] VecDeque<T>: |s| list(s), |v| items(v).map(Self::from_iter);
    [T: Wire] LinkedList<T>: |s| list(s), |v| items(v).map(Self::from_iter);
    [T: Wire + Ord] BinaryHeap<T>: |s| list(s), |v| items(v).map(Self::from_iter);
    [T: Wire + Ord] BTreeSet<T>: |s| list(s), |v| items(v).map(Self::from_iter);
    [T: Wire + Eq + Hash] HashSet<T>: |s| list(s).tagged("set"), |v| items(v).map(Self::from_iter);
    [T: Wire, const N: usize] [T; N]: |s| list(s), |v| items(v)?.try_into().ok();
    [K: Wire + Ord, V: Wire] BTreeMap<K, V>: |m| map(m), |v| pairs(v).map(Self::from_iter);
    [K: Wire + Eq + Hash, V: Wire] HashMap<K, V>: |m| map(m), |v| pairs(v).map(Self::from_iter);
    [T: Wire, E: Wire] Result<T, E>: |result| match result {
        Ok(item) => item.put().tagged("Ok"),
        Err(error) => Value::record(vec![("Err", error.put())]),
    }, |v| v.member("Err").map_or_else(|| T::get(v.untagged("Ok")?).map(Ok), |error| E::get(error).map(Err));
    [T: Wire] Option<T>: |option| some(option.as_ref().map(T::put), T::none()), |v| match inside(v, T::none()) {
        Some(item) => T::get(item).map(Some),
        None => Some(None),
    };
}

fn some(item: Option<Value>, none: &str) -> Value {
    match item {
        None => Value::parse(none).unwrap(),
        Some(item) if item.word() == Some("null") || item.untagged("Some").is_some() => item.tagged("Some"),
        Some(item) => item,
    }
}

fn inside<'a>(value: &'a Value, none: &str) -> Option<&'a Value> {
    let is_none = value.word() == Some("null") || (none == "[]" && matches!(value.items(), Some([])));
    (!is_none).then(|| value.untagged("Some").unwrap_or(value))
}

impl<T: Put> Put for RefCell<T> {
    fn put(&self) -> Value { self.borrow().put() }
    fn none() -> &'static str { T::none() }
}
impl<T: Get> Get for RefCell<T> { fn get(value: &Value) -> Option<Self> { T::get(value).map(RefCell::new) } }
impl Put for str { fn put(&self) -> Value { Value::Text(self.into()) } }
impl Put for Path { fn put(&self) -> Value { self.to_string_lossy().put() } }
impl<T: Put> Put for [T] { fn put(&self) -> Value { list(self) } }
impl<T: Put + ?Sized> Put for &T { fn put(&self) -> Value { T::put(self) } }
impl<T: Put + ?Sized> Put for &mut T { fn put(&self) -> Value { T::put(self) } }
impl<T: Get> Get for &T { fn get(value: &Value) -> Option<Self> { Some(kept(T::get(value)?)) } }
impl<T: Get> Get for &mut T { fn get(value: &Value) -> Option<Self> { Some(kept(T::get(value)?)) } }
impl<T: Get> Get for &[T] { fn get(value: &Value) -> Option<Self> { Some(items(value)?.leak()) } }
impl Get for &Path { fn get(value: &Value) -> Option<Self> { Some(kept(PathBuf::get(value)?)) } }
impl Get for &str { fn get(value: &Value) -> Option<Self> { Some(kept(String::get(value)?)) } }

pub fn kept<'a, T>(item: T) -> &'a mut T {
    Box::leak(Box::new(item))
}

/// A linked list is the list of its values.
#[macro_export]
macro_rules! list_node {
    ($type:ty) => {
        impl $crate::Put for $type {
            fn put(&self) -> $crate::Value {
                let nodes = ::std::iter::successors(Some(self), |node| node.next.as_deref());
                $crate::Value::List(nodes.map(|node| $crate::Put::put(&node.val)).collect())
            }
            fn none() -> &'static str { "[]" }
        }
        impl $crate::Get for $type {
            fn get(value: &$crate::Value) -> Option<Self> {
                let link = |next: Option<Self>, item| Some(Some(Self { val: $crate::Get::get(item)?, next: next.map(Into::into) }));
                value.items()?.iter().rev().try_fold(None, link)?
            }
        }
    };
}

/// A tree is its values in level order, with null for a child that is absent.
#[macro_export]
macro_rules! tree_node {
    ($type:ty) => {
        impl $crate::Put for $type {
            fn put(&self) -> $crate::Value {
                let mut values = vec![$crate::Put::put(&self.val)];
                let mut waiting = ::std::collections::VecDeque::from([self.left.clone(), self.right.clone()]);
                while let Some(child) = waiting.pop_front() {
                    values.push($crate::Put::put(&child.as_ref().map(|node| node.borrow().val.clone())));
                    waiting.extend(child.iter().flat_map(|node| [node.borrow().left.clone(), node.borrow().right.clone()]));
                }
                values.truncate(values.iter().rposition(|value| value.word() != Some("null")).map_or(0, |last| last + 1));
                $crate::Value::List(values)
            }
            fn none() -> &'static str { "[]" }
        }
        impl $crate::Get for $type {
            fn get(value: &$crate::Value) -> Option<Self> {
                let mut nodes = vec![];
                for item in value.items()? {
                    let node = <Option<_> as $crate::Get>::get(item)?.map(|val| Self { val, left: None, right: None });
                    nodes.push(node.map(|node| ::std::rc::Rc::new(::std::cell::RefCell::new(node))));
                }
                let mut children = nodes.iter().skip(1).cloned();
                for parent in nodes.iter().flatten() {
                    parent.borrow_mut().left = children.next().flatten();
                    parent.borrow_mut().right = children.next().flatten();
                }
                Some(::std::rc::Rc::try_unwrap(nodes.into_iter().next()??).ok()?.into_inner())
            }
        }
    };
}
