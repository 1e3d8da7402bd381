// dist/cli.cjs: runs the bundled commands from V8's code cache, which spares compiling oclif on every start.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';
import { attempt } from '../diagnostics/error';

const bundlePath = join(__dirname, 'commands.cjs');
// Another Node finds no cache under its name, and compiles the source.
const cachePath = join(__dirname, `commands.${process.version}-${process.arch}.cache`);

/** Node takes milliseconds to load each of these, and most commands import them without a call. */
const SELDOM_CALLED = new Set(['node:crypto', 'node:child_process', 'node:perf_hooks', 'node:readline']);
const load = require;

function loadOnFirstUse(name: string): object {
  return new Proxy(
    {},
    {
      get: (_, key) => load(name)[key],
      ownKeys: () => Reflect.ownKeys(load(name)),
      getOwnPropertyDescriptor: (_, key) => ({ value: load(name)[key], enumerable: true, configurable: true }),
    },
  );
}

const lazyRequire = Object.assign(
  (name: string) => (SELDOM_CALLED.has(name) ? loadOnFirstUse(name) : load(name)),
  load,
);

const script = new Script(
  `(function(module,exports,require,__filename,__dirname,importModule){${readFileSync(bundlePath, 'utf8')}\n})`,
  { filename: bundlePath, cachedData: attempt(() => readFileSync(cachePath)) },
);
const bundle = { exports: {} as typeof import('./main'), loaded: true };
script.runInThisContext()(bundle, bundle.exports, lazyRequire, bundlePath, __dirname, (path: string) => import(path));
// oclif requires the bundle by its path to find the commands, and must get this same copy.
require.cache[bundlePath] = bundle as NodeJS.Module;
void bundle.exports.main(process.argv.slice(2));

/** For the build. */
export function saveCodeCache(): void {
  writeFileSync(cachePath, script.createCachedData());
}
