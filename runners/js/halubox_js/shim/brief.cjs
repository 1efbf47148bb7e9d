// The test's token and the number of the solution's last line. They can be read only once.
'use strict';

const { closeSync, readSync } = require('fs');

const BRIEF = 4;

module.exports = function readBrief() {
  const buffer = Buffer.alloc(256);
  const [token, sourceLines] = buffer.latin1Slice(0, readSync(BRIEF, buffer)).split(' ');
  buffer.fill(0);
  closeSync(BRIEF);
  return [token, Number(sourceLines)];
};
