// A call's arguments and value as JSON. Built-ins are taken before the solution can replace them.
'use strict';

const { isMap, isProxy, isSet, isTypedArray } = require('util').types;

const DEEPEST = 900;
const CHUNK = 1 << 16;
const { parse, stringify } = JSON;
const { getOwnPropertyDescriptor, getPrototypeOf, keys, prototype: plain } = Object;
const { isArray } = Array;
const { isInteger, isSafeInteger } = Number;
const { apply } = Reflect;
const { BigInt, Buffer } = globalThis;
const forEachEntry = Map.prototype.forEach;
const typedLength = getOwnPropertyDescriptor(getPrototypeOf(Int8Array.prototype), 'length').get;

exports.decode = function decode(text) {
  if (!/\d{16}|NaN|Infinity/.test(text)) return parse(text);
  // What JSON.parse would round or refuse passes through it as a marked string.
  const mark = `${Math.random()}:`;
  let inString = false;
  const marked = text.replace(/\\.|"|NaN|-?Infinity|-?\d[\d.eE+-]*/g, (word) => {
    if (word === '"') inString = !inString;
    if (inString) return word;
    const special = /^-?\d+$/.test(word) ? !isSafeInteger(Number(word)) : /^-?[NI]/.test(word);
    return special ? `"${mark}${word}"` : word;
  });
  return parse(marked, (_, value) => {
    if (typeof value !== 'string' || !value.startsWith(mark)) return value;
    const word = value.slice(mark.length);
    return /\d/.test(word) ? BigInt(word) : Number(word);
  });
};

class NoJson {
  constructor(description) {
    this.description = description;
  }
}

function scalar(value) {
  if (value === null || value === undefined) return 'null';
  if (typeof value === 'string') return stringify(value);
  if (typeof value === 'boolean' || typeof value === 'bigint') return `${value}`;
  if (typeof value !== 'number') return null;
  if (value === 0 && 1 / value < 0) return '-0.0';
  // JavaScript would pad the shortest digits with zeros, which spells another integer.
  const padded = isInteger(value) && !isSafeInteger(value) && value < 1e21 && value > -1e21;
  return `${padded ? BigInt(value) : value}`;
}

function quoteKey(key) {
  const text = scalar(key);
  if (text === null) throw new NoJson('a Map with a key that is no string or number');
  return typeof key === 'string' ? text : `"${text}"`;
}

function writeValue(value, write, parent) {
  const text = scalar(value);
  if (text !== null) return write(text);
  if (typeof value !== 'object') throw new NoJson(`a ${typeof value}`);
  if (isProxy(value)) throw new NoJson('a Proxy');
  const here = { value, parent, depth: parent ? parent.depth + 1 : 0 };
  if (here.depth > DEEPEST) {
    for (let outer = parent; outer; outer = outer.parent) {
      if (outer.value === value) throw new NoJson('data that contains itself');
    }
    throw new NoJson(`data nested more than ${DEEPEST} deep`);
  }
  if (isArray(value) || isTypedArray(value)) {
    const length = isArray(value) ? value.length : apply(typedLength, value, []);
    write('[');
    for (let index = 0; index < length; index++) {
      if (index) write(', ');
      writeValue(value[index], write, here);
    }
    return write(']');
  }
  let count = 0;
  write('{');
  eachMember(value, (item, key) => {
    write(`${count++ ? ', ' : ''}${quoteKey(key)}: `);
    writeValue(item, write, here);
  });
  return write('}');
}

function eachMember(value, visit) {
  if (isMap(value)) return apply(forEachEntry, value, [visit]);
  const prototype = getPrototypeOf(value);
  if (prototype !== plain && prototype !== null) throw new NoJson(isSet(value) ? 'a Set' : 'an instance of a class');
  const names = keys(value);
  for (let index = 0; index < names.length; index++) {
    const member = getOwnPropertyDescriptor(value, names[index]);
    if (member.get) throw new NoJson('an object with a getter');
    visit(member.value, names[index]);
  }
}

// The pieces of its JSON, or of `!` and a description.
exports.encode = function encode(value) {
  const pieces = [];
  let pending = '';
  function write(text) {
    pending += text;
    if (pending.length < CHUNK) return;
    pieces[pieces.length] = Buffer.from(pending); // A long chain of joined strings is many times larger.
    pending = '';
  }
  try {
    writeValue(value, write, null);
  } catch (error) {
    if (error instanceof NoJson) return [`!${error.description}`];
    throw error;
  }
  pieces[pieces.length] = pending;
  return pieces;
};
