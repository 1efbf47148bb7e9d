// Lets `import` find the libraries on NODE_PATH, which Node consults only for `require`.
'use strict';

const Module = require('module');
const { pathToFileURL } = require('url');

const folders = (process.env.NODE_PATH ?? '').split(':').filter(Boolean);

// The arguments with which to try again, when a package is not found from its importer.
function* alternatives(error, specifier, context) {
  if (error.code !== 'ERR_MODULE_NOT_FOUND' || /^[./]|:/.test(specifier)) return;
  const name = specifier.split('/', specifier.startsWith('@') ? 2 : 1).join('/');
  // Seen from inside, a package resolves by its own `exports`, whatever its folder is called.
  for (const folder of folders) {
    yield [specifier, { ...context, parentURL: pathToFileURL(`${folder}/${name}/package.json`).href }];
  }
  let path;
  try {
    path = require.resolve(specifier);
  } catch {
    return;
  }
  yield [pathToFileURL(path).href, context];
}

function resolveNow(specifier, context, next) {
  const original = { ...context };
  try {
    return next(specifier, context);
  } catch (error) {
    for (const attempt of alternatives(error, specifier, original)) {
      try {
        return next(...attempt);
      } catch {
        // The first error is the one that names the importer.
      }
    }
    throw error;
  }
}

exports.resolve = async function resolve(specifier, context, next) {
  const original = { ...context };
  try {
    return await next(specifier, context);
  } catch (error) {
    for (const attempt of alternatives(error, specifier, original)) {
      const found = await next(...attempt).catch(() => null);
      if (found) return found;
    }
    throw error;
  }
};

exports.register = function register() {
  // The older interface runs `resolve` on a thread of its own, which is slow to start.
  if (Module.registerHooks) Module.registerHooks({ resolve: resolveNow });
  else Module.register?.(pathToFileURL(__filename));
};
