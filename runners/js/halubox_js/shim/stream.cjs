// A blocking process.stdout or process.stderr.
'use strict';

const { Writable } = require('stream');

module.exports = function openStream(fd, writeAll) {
  const stream = new Writable({
    decodeStrings: false,
    write(chunk, encoding, done) {
      try {
        writeAll(fd, typeof chunk === 'string' && encoding !== 'utf8' ? Buffer.from(chunk, encoding) : chunk);
      } catch (error) {
        return done(error);
      }
      return done();
    },
    // Like Node's own, it stays usable after end() or destroy().
    destroy(error, done) {
      done(error);
      this._undestroy();
    },
  });
  // Programs call `_handle.setBlocking(true)` to get just this behaviour.
  const _handle = { fd, setBlocking: () => 0 };
  return Object.assign(stream, { fd, _handle, _isStdio: true, destroySoon: stream.destroy });
};
