// An uncaught value as an event for the runner.
'use strict';

const { fileURLToPath } = require('url');
const { inspect, types } = require('util');

const MAX_TEXT = 2000;
const MAX_PLACES = 50;
const FRAME = /^ +at (?:async )?(?:.*? \()?(.+?):(\d+):(\d+)\)?$/;

// Its path within the job. The job's files lie beside the program and in the first working folder.
function nameInJob(place, file) {
  const path = place.startsWith('file:') ? fileURLToPath(place) : place;
  const folders = [file.slice(0, file.lastIndexOf('/') + 1), `${process.env.HOME}/`];
  const folder = folders.find((each) => path.startsWith(each));
  return folder && path.slice(folder.length);
}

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
  const places = frames
    .map((frame) => ({ file: nameInJob(frame[1], file), line: Number(frame[2]), column: Number(frame[3]) }))
    .filter((place) => place.file)
    .slice(0, MAX_PLACES);
  const name = error.name === 'Error' ? error.constructor?.name || 'Error' : String(error.name);
  const family = [TypeError, RangeError, ReferenceError, SyntaxError, URIError].find((type) => error instanceof type);
  return {
    kind: 'error',
    name: name.slice(0, MAX_TEXT),
    family: family?.name ?? name.slice(0, MAX_TEXT),
    code: typeof error.code === 'string' ? error.code.slice(0, MAX_TEXT) : '',
    message: message.slice(0, MAX_TEXT),
    places,
    in_node: frames.length > 0 && frames[0][1].startsWith('node:'),
  };
};
