// Whether a path of members exists, for the static layer.
'use strict';

const vm = require('vm');

// What these hold depends on how Node was started, or is for programs to set.
const CHANGEABLE = [process, Error, Symbol, globalThis];
// Real, but only in a forked process or under a flag.
const SOMETIMES = /^(send|disconnect|permission|SourceTextModule|SyntheticModule)$/;

function namesOf(holder) {
  const names = [];
  for (let each = holder; each && each !== Object.prototype; each = Object.getPrototypeOf(each)) {
    names.push(...Object.getOwnPropertyNames(each));
  }
  return names.filter((name) => /^[A-Za-z$][\w$]*$/.test(name));
}

// `absent` is the index of the first step that is missing. `firm` says that even reading it is a mistake.
// Only the first `depth` steps are followed, and one more after `prototype`.
module.exports = function follow(root, path, { depth, firmDepth }) {
  let holder = root;
  for (const [step, name] of path.entries()) {
    const ofPrototype = path[step - 1] === 'prototype';
    if (Object(holder) !== holder || (step >= depth && !ofPrototype)) break;
    if (!(name in holder)) {
      if ((holder === process || holder === vm) && SOMETIMES.test(name)) break;
      const firm = step - Number(ofPrototype) < firmDepth && !CHANGEABLE.includes(holder);
      return { absent: step, names: namesOf(holder), firm };
    }
    if (holder === process || step === path.length - 1) break;
    try {
      holder = holder[name];
    } catch {
      break; // A getter that needs an instance.
    }
  }
  return {};
};
