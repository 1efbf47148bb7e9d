// An uncaught value as an event for the runner.
'use strict';

const { pathToFileURL } = require('url');
const { inspect, types } = require('util');

const MAX_TEXT = 2000;
const FRAME = /^ +at (?:async )?(?:.*? \()?(.+?):(\d+):(\d+)\)?$/;

module.exports = function describe(error, file) {
  if (!types.isNativeError(error) && !(error instanceof Error)) {
    const text = typeof error === 'string' ? error : inspect(error, { breakLength: Infinity });
    return { kind: 'value', name: typeof error, message: text.slice(0, MAX_TEXT) };
  }
  // Node wraps the reason of a rejection unless it is an error.
  const reason = error.code === 'ERR_UNHANDLED_REJECTION' && /with the reason "([^]*)"\.$/.exec(error.message);
  if (reason) return { kind: 'value', name: 'rejection', message: reason[1].slice(0, MAX_TEXT) };

  const message = String(error.message);
  const stack = String(error.stack);
  // A message may quote another stack.
  const start = message && stack.includes(message) ? stack.indexOf(message) + message.length : 0;
  const frames = stack
    .slice(start)
    .split('\n')
    .map((line) => line.length < MAX_TEXT && FRAME.exec(line))
    .filter(Boolean);
  const url = pathToFileURL(file).href;
  const own = frames.find((frame) => frame[1] === file || frame[1] === url);
  const name = error.name === 'Error' ? error.constructor?.name || 'Error' : String(error.name);
  const family = [TypeError, RangeError, ReferenceError, SyntaxError, URIError].find((type) => error instanceof type);
  return {
    kind: 'error',
    name: name.slice(0, MAX_TEXT),
    family: family?.name ?? name.slice(0, MAX_TEXT),
    code: typeof error.code === 'string' ? error.code.slice(0, MAX_TEXT) : '',
    message: message.slice(0, MAX_TEXT),
    line: own ? Number(own[2]) : null,
    column: own ? Number(own[3]) : 1,
    in_node: own !== frames[0] && frames[0][1].startsWith('node:'),
  };
};
