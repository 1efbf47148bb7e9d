//! What runs beside a program. It is a shared library, so it starts before `main` and changes no source.

mod any;
mod cases;
mod json;
mod link;
mod values;

pub use {any::Any, cases::*, json::Value, link::*, values::*};

use std::sync::{Mutex, MutexGuard};
use std::{fs::File, io::Write, mem::ManuallyDrop, os::unix::io::FromRawFd};

/// The names that signatures are spelled with. A sealed test has them too, as the solution's imports are gone.
pub mod usual {
    pub use std::cmp::{max, min, Ordering, Reverse};
    pub use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
    pub use std::num::{ParseFloatError, ParseIntError};
    pub use std::{ops::{Range, RangeInclusive}, path::{Path, PathBuf}, time::Duration};
    pub use std::{borrow::Cow, cell::RefCell, error::Error, fmt, rc::Rc, str::FromStr, sync::Arc};
}

pub(crate) enum Failure {
    Own { message: String, file: String, line: u32, column: u32, in_thread: bool },
    /// The event with which the solution's server answered.
    Relayed(String),
}

/// The last panic. It counts only if it turns out to end a call, a case or the program.
static FAILURE: Mutex<Option<Failure>> = Mutex::new(None);

impl Failure {
    pub(crate) fn event(&self, test_line: u32) -> String {
        match self {
            Failure::Own { message, file, line, column, in_thread } => format!(
                r#"{{"kind":"{}","message":{},"file":{},"line":{line},"column":{column},"test_line":{test_line}}}"#,
                if *in_thread { "aside" } else { "uncaught" },
                message.chars().take(2000).collect::<String>().put(),
                file.put(),
            ),
            Failure::Relayed(_) => format!(r#"{{"kind":"relayed","error":true,"test_line":{test_line}}}"#),
        }
    }
}

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

pub(crate) fn descriptor(number: i32) -> ManuallyDrop<File> {
    ManuallyDrop::new(unsafe { File::from_raw_fd(number) })
}

pub(crate) fn report(line: &str) {
    let _ = descriptor(3).write_all(format!("\n{line}\n").as_bytes());
}

pub(crate) fn message_of(payload: &(dyn std::any::Any + Send)) -> &str {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or("")
}

extern "C" {
    fn atexit(handler: extern "C" fn()) -> i32;
}

extern "C" fn finish() {
    if let Some(failure) = FAILURE.try_lock().ok().and_then(|mut last| last.take()) {
        report(&failure.event(0));
    }
}

extern "C" fn start() {
    let usual_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let message = message_of(panic.payload()).to_string();
        let mut last = locked(&FAILURE);
        // Joining a thread that has panicked only passes its panic on.
        let passes_on = message.ends_with("Any { .. }") || message == "a scoped thread panicked";
        if let Some(at) = panic.location().filter(|_| !(passes_on && last.is_some())) {
            let in_thread = std::thread::current().name() != Some("main");
            let (file, line, column) = (at.file().to_string(), at.line(), at.column());
            *last = Some(Failure::Own { message, file, line, column, in_thread });
        }
        usual_hook(panic);
    }));
    unsafe { atexit(finish) };
}

#[used]
#[link_section = ".init_array"]
static START: extern "C" fn() = start;
