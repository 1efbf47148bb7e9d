// For the second run of a failed test: follows the test code's calls of the solution, and what their
// values are compared with. watch.py has rewritten the test code to call the functions below.
'use strict';

const { readFileSync } = require('fs');
const { inspect, types } = require('util');

const MAX_TEXT = 400;
const MAX_WAITING = 64;
const COMPARES = /^(?!not|assertNot).*equal|^(?:is|eq|same|compare)$/i;
const { apply, defineProperty } = Reflect;
const { toString } = Function.prototype;
const { is } = Object;

function show(value) {
  const limits = { depth: 6, maxArrayLength: 100, maxStringLength: MAX_TEXT };
  try {
    return inspect(value, { ...limits, compact: true, breakLength: Infinity, customInspect: false }).slice(0, MAX_TEXT);
  } catch {
    return '?';
  }
}

// Returns `report`, which now puts what differed before the first failure.
module.exports = function watch(file, report, sourceLines) {
  const folder = file.slice(0, file.lastIndexOf('/') + 1);
  const source = readFileSync(file, 'utf8').split('\n', sourceLines).join('\n');
  const isOwnModule = (name) => name.startsWith(folder) && name !== file && /\.c?js$/.test(name);
  const known = new WeakMap();
  let waiting = []; // Calls whose value has not been compared yet.
  let last = {};
  let conversion = null;
  let depth = 0;
  const lefts = [];

  function isSolutions(callee) {
    if (!known.has(callee)) {
      const text = apply(toString, callee, []);
      const inModule = (name) => isOwnModule(name) && readFileSync(name, 'utf8').includes(text);
      known.set(callee, source.includes(text) || Object.keys(require.cache).some(inModule));
    }
    return known.get(callee);
  }

  function returned(call, value) {
    Object.assign(call, { actual: show(value), forms: [value] });
    waiting = [call, ...waiting.slice(0, MAX_WAITING)];
    last = call;
  }

  function callSolution(callee, name, self, values) {
    const call = (last = { call: `${name}(${values.map(show).join(', ')})` });
    let value;
    depth++;
    try {
      value = apply(callee, self, values);
    } finally {
      depth--;
    }
    if (types.isPromise(value)) return value.then((result) => (returned(call, result), result));
    returned(call, value);
    return value;
  }

  const callThatGave = (value) => waiting.find((call) => call.forms.some((form) => is(form, value)));

  function compared(first, second) {
    const ofFirst = callThatGave(first);
    const call = ofFirst ?? callThatGave(second);
    if (!call || depth) return;
    const other = ofFirst ? second : first;
    call.expected = show(conversion && is(conversion.text, other) ? conversion.value : other);
    waiting = waiting.filter((each) => each !== call);
    last = call;
  }

  // A value may be compared as text, as in `JSON.stringify(found) === JSON.stringify(expected)`.
  function converted(value, text) {
    const call = callThatGave(value);
    if (call) call.forms.push(text);
    else conversion = { value, text };
  }

  function wrap(callee, name, prefix, self) {
    if (typeof callee !== 'function' || depth) return typeof callee === 'function' ? callee.bind(self) : callee;
    if (isSolutions(callee)) return (...values) => callSolution(callee, prefix + (callee.name || name), self, values);
    return (...values) => {
      if (values.length > 1 && COMPARES.test(name)) compared(values[0], values[1]);
      const result = apply(callee, self, values);
      if (name === 'stringify' || name === 'String') converted(values[0], result);
      if (name === 'toString' || name === 'join') converted(self, result);
      return result;
    };
  }

  const value = {
    callee: (callee, name) => wrap(callee, name, '', undefined),
    owner: (owner, label) => new Proxy({}, { get: (_, name) => wrap(owner[name], name, label && `${label}.`, owner) }),
    left: (operand) => (lefts.push(operand), operand),
    right: (operand) => (compared(lefts.pop(), operand), operand),
  };
  defineProperty(globalThis, '__haluboxWatch', { value });

  let hasFailed = false;
  return function reportWithDifference(event) {
    if (!hasFailed && event.kind) {
      const { call, actual, expected } = last;
      // Then the test asked for something other than equality.
      report({ kind: 'difference', call, actual, expected: expected === actual ? undefined : expected });
      hasFailed = true;
    }
    report(event);
  };
};
