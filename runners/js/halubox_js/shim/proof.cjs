// Writes a code test's token once the test code has finished and nothing has failed.
// Test code may go on in timers, promises and exit listeners, so that is decided last of all.
'use strict';

const { readFileSync } = require('fs');
const { format } = require('util');
const readToken = require('./token.cjs');

const MAX_TEXT = 2000;
const LINE_END = /[\n\r\u2028\u2029]/;
const { apply, defineProperty } = Reflect;
const { captureStackTrace } = Error;

// The frames under the innermost call of `callee`.
function callers(callee, limit = 30) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder = {};
  try {
    Error.prepareStackTrace = (_, frames) => frames;
    Error.stackTraceLimit = limit;
    captureStackTrace(holder, callee);
    return holder.stack;
  } finally {
    Error.prepareStackTrace = prepareStackTrace;
    Error.stackTraceLimit = stackTraceLimit;
  }
}

module.exports = function watch({ file, traits, report, reportError }) {
  const [token, sourceNewlines] = readToken();
  const source = () => readFileSync(file, 'utf8').split('\n', sourceNewlines).join('\n');
  const sourceLines = traits.includes('lineEnds') ? source().split(LINE_END).length : sourceNewlines;
  const alias = file.endsWith('.mjs') ? require('url').pathToFileURL(file).href : file;
  const lines = () => readFileSync(file, 'utf8').split(LINE_END);
  const lineOf = (frame) => (frame?.getFileName() === alias ? frame.getLineNumber() : 0);
  const inTest = (frame) => lineOf(frame) > sourceLines;
  // The line from which the test code called `callee`, or 0 if the solution did.
  const testLine = (callee) => {
    const frame = callers(callee).find(lineOf);
    return inTest(frame) ? lineOf(frame) : 0;
  };

  let reachedEnd = false;
  let failed = false;
  let exitedBy = null;
  let testStatus = 0;
  let statusLine = null;
  let testHandlesErrors = false;
  const promises = traits.includes('promises') && require('./unfinished.cjs').promises(callers, inTest);
  const framework = traits.includes('node:test') && require('./unfinished.cjs').nodeTests();

  function mismatch(name, message, line) {
    if (!failed) report({ kind: 'mismatch', name, message, line });
    failed = true;
  }

  function uncaught(error) {
    if (!failed) reportError(error);
    failed = true;
  }

  // The runner appends a call of this to the test code.
  defineProperty(globalThis, '__haluboxEnd', {
    value: function end() {
      if (!inTest(callers(end, 1)[0])) return;
      reachedEnd = true;
      if (promises) promises.stop();
    },
  });

  // Only the test code may replace the means by which it reports.
  function guard(owner, name, wrap) {
    let current = wrap(owner[name]);
    function set(value) {
      if (testLine(set)) current = value;
    }
    // The mocks of node:test refuse an accessor.
    if (framework) owner[name] = current;
    else defineProperty(owner, name, { get: () => current, set, enumerable: true, configurable: true });
  }

  if (traits.includes('assert')) {
    for (const assert of [require('assert'), require('assert').strict]) {
      for (const name of Object.keys(assert)) defineProperty(assert, name, { writable: false });
    }
  }

  guard(console, 'assert', (original) => function assert(holds, ...details) {
    const line = holds ? 0 : testLine(assert);
    if (line) mismatch('console.assert', format(...details).slice(0, MAX_TEXT) || 'Assertion failed', line);
    return apply(original, console, [holds, ...details]);
  });

  guard(process, 'abort', (original) => function abort() {
    const line = testLine(abort);
    if (line) mismatch('process.abort', 'the test code aborted', line);
    return original();
  });

  guard(process, 'exit', (original) => function exit(...status) {
    const line = testLine(exit);
    // The solution's function may be `process.exit` itself under another name.
    const byTest = line && /exit/i.test(lines()[line - 1]);
    const code = Number(status[0] ?? process.exitCode ?? 0);
    if (byTest && code) mismatch('process.exit', `the test code exited with status ${code}`, line);
    if (byTest && status[0] !== undefined) testStatus = code;
    exitedBy ??= byTest ? 'test' : 'solution';
    // Inside an exit listener, Node leaves without another event.
    if (process._exiting) conclude(code);
    return apply(original, process, status);
  });

  // Test code that catches its own failure and prints it leaves the status at 0.
  for (const method of traits.includes('catch') ? ['log', 'warn', 'error'] : []) {
    const original = console[method];
    console[method] = function print(...values) {
      const assertion = values.find((value) => value instanceof Error && value.name === 'AssertionError');
      if (assertion && testLine(print)) uncaught(assertion);
      // Given to `catch` itself, it has no caller in the program.
      const isHandler = traits.includes('catchPrints') && values[0] instanceof Error;
      if (isHandler && !callers(print).some(lineOf)) uncaught(values[0]);
      return apply(original, console, values);
    };
  }

  // Node does not let `exitCode` be redefined, so the program gets a stand-in for `process`.
  if (traits.includes('exitCode')) {
    globalThis.process = new Proxy(process, {
      set: function set(target, key, value) {
        if (key === 'exitCode' && testLine(set)) [testStatus, statusLine] = [Number(value ?? 0), testLine(set)];
        return Reflect.set(target, key, value);
      },
    });
  }

  // A `return` at the top level skips the appended call. A script, unlike a module, may not hold one.
  function testReturned() {
    if (!process.mainModule?.loaded) return false;
    try {
      return Boolean(new (require('vm').Script)(source()));
    } catch {
      return false;
    }
  }

  function conclude(status) {
    if (framework) framework.failures().forEach(uncaught);
    const reported = testStatus || (traits.includes('exitCode') && exitedBy !== 'solution' && status);
    if (reported) mismatch('process.exitCode', `the test code set the status ${reported}`, statusLine);
    if (failed || status) return;
    if (exitedBy !== 'test') {
      if (exitedBy === 'solution' && traits.includes('deferred')) return;
      if (!reachedEnd && !testReturned()) return;
      const line = promises && lineOf(promises.pending());
      if (line) return report({ kind: 'unfinished', line });
    }
    report(token);
  }

  // Listeners can be removed or outrun, but every event passes through here.
  const processEmit = process.emit;
  let statusWhenIdle = 0;
  process.emit = function emit(name, ...details) {
    const [first] = details;
    if (name === 'newListener' && (first === 'uncaughtException' || first === 'unhandledRejection')) {
      const frame = callers(emit).find((each) => !each.getFileName()?.startsWith('node:events'));
      testHandlesErrors ||= inTest(frame);
    } else if (name === 'uncaughtExceptionMonitor') {
      if (testHandlesErrors && process.listenerCount('uncaughtException')) reportError(first);
      else uncaught(first);
    } else if (name === 'unhandledRejection') {
      if (!testHandlesErrors) uncaught(first);
    } else if (name === 'beforeExit') {
      statusWhenIdle ||= first;
    }
    const heard = apply(processEmit, this, [name, ...details]);
    // The program can emit this event too, long before the end.
    if (name === 'exit' && process._exiting && (exitedBy || !callers(emit).some(lineOf))) {
      conclude(statusWhenIdle || first || Number(process.exitCode ?? 0));
    }
    return heard;
  };
};
