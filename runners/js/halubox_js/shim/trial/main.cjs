// Shows that a fork of a warm Node works here: its timers, its file threads and its collector.
'use strict';

const kept = Array.from({ length: 200000 }, (_, index) => ({ index }));
setTimeout(() => require('fs').readFile(__filename, (error) => console.log(error ?? kept.length, Math.random())));
