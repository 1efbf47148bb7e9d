// What most programs do, for a warm Node to run before it forks. It must not draw a random number.
'use strict';

const assert = require('node:assert');
const fs = require('fs');

const numbers = `${fs.readFileSync(0, 'utf8')}${fs.readFileSync('/dev/null')}1 2`.trim().split(' ').map(Number);
console.log(numbers[0] + numbers[1]);
console.log('%s', 'text', numbers);
assert.deepEqual(numbers, [1, 2]);
assert.deepStrictEqual({ numbers }, { numbers: [1, 2] });
assert.strictEqual(numbers.length, 2);
