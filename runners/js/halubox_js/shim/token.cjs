// The test's token and the number of the solution's last line. They can be read only once.
'use strict';

const { closeSync, readSync } = require('fs');

const TOKEN_FD = 4;

module.exports = function readToken() {
  const buffer = Buffer.alloc(256);
  const [token, sourceLines] = buffer.latin1Slice(0, readSync(TOKEN_FD, buffer)).split(' ');
  buffer.fill(0);
  closeSync(TOKEN_FD);
  return [token, Number(sourceLines)];
};
