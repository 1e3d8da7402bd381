import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join, relative } from 'node:path';
import { build } from './bundler.mjs';
import { root } from './project.mjs';

const ABSENT = './scripts/build/absent.cjs';

const COMMON = {
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  // Names stay, so that a stack trace can be read.
  minifyWhitespace: true,
  minifySyntax: true,
  logLevel: 'warning',
  // Loaded only in oclif's and Ink's development modes.
  external: ['typescript', 'ts-node', '*/devtools.js'],
  // ssh2 tries to load optional addons, which reading a key does not use.
  loader: { '.node': 'empty' },
  alias: { 'is-in-ci': './scripts/build/never-in-ci.mjs', 'cpu-features': ABSENT, 'abstract-socket': ABSENT },
  define: { 'process.env.NODE_ENV': '"production"', 'process.env.DEV': '"false"', BUNDLED_PACKS: '"./pack-"' },
};

function bundleModules(out, entryPoints, options) {
  return build({
    ...COMMON,
    entryPoints,
    outdir: out,
    format: 'esm',
    outExtension: { '.js': '.mjs' },
    // Bundled CommonJS libraries still require Node's own modules.
    banner: { js: "import{createRequire as makeRequire}from'node:module';const require=makeRequire(import.meta.url);" },
    ...options,
  });
}

/** src/classify/packs.ts reads these on first use. */
export function copyPacks(out) {
  for (const name of readdirSync(join(root, 'shims'))) {
    const pack = JSON.parse(readFileSync(join(root, 'shims', name), 'utf8'));
    writeFileSync(join(out, `pack-${name}`), JSON.stringify(pack));
  }
}

/**
 * esbuild makes a chunk for each set of lazy parts that share a module, which cuts what the agent loads at its start
 * into some eighty files. Here every lazy part imports all of that first, so it stays in one.
 */
const wholeCore = {
  name: 'whole-core',
  setup(bundler) {
    const core = join(root, 'agent/lifecycle.ts');
    bundler.onResolve({ filter: /^\./ }, async ({ kind, importer, path, resolveDir }) => {
      if (kind !== 'dynamic-import' || importer.includes('node_modules')) return;
      const found = await bundler.resolve(path, { kind: 'import-statement', resolveDir });
      if (found.errors.length > 0) return { errors: found.errors };
      return { path: relative(root, found.path).replaceAll('\\', '/'), namespace: 'part' };
    });
    bundler.onLoad({ filter: /./, namespace: 'part' }, ({ path }) => ({
      contents: `import ${JSON.stringify(core)}; export * from './${path}';`,
      resolveDir: root,
    }));
  },
};

/** Split, so that what `await import()` loads is not parsed at the start. Chunks lie beside the addons they load. */
export async function bundleAgent(out) {
  // Whole, since splitting breaks the imports inside the doctor's systeminformation.
  await bundleModules(out, { 'console-worker': 'agent/console/worker.ts' });
  const split = { splitting: true, chunkNames: 'agent-[name]-[hash]' };
  await bundleModules(out, { offline: 'agent/offline.ts', scan: 'agent/scan-process.ts' }, split);
  await bundleModules(out, { agent: 'agent/main.ts' }, { ...split, plugins: [wholeCore] });
}

/**
 * Keeps what the commands load with `await import()`, such as Ink, out of their bundle, and lists it in `entries`.
 * The stand-in module has a `then`, so awaiting it gives the real one, through `importModule` of src/cli/start.ts.
 */
function lazyImports(entries) {
  return {
    name: 'lazy-imports',
    setup(bundler) {
      bundler.onResolve({ filter: /./ }, async ({ kind, importer, path, resolveDir }) => {
        if (kind !== 'dynamic-import' || isBuiltin(path) || !relative(root, importer).startsWith('src')) return;
        const found = await bundler.resolve(path, { kind: 'import-statement', resolveDir });
        if (found.errors.length > 0) return { errors: found.errors };
        const name = `cli-${relative(root, found.path).replace(/\W+/g, '-')}`;
        entries[name] = found.path;
        return { path: name, namespace: 'lazy' };
      });
      bundler.onLoad({ filter: /./, namespace: 'lazy' }, ({ path }) => ({
        contents: `export const then = (resolve, reject) => importModule('./${path}.mjs').then(resolve, reject);`,
      }));
    },
  };
}

/** What oclif does on every start that `cw` has no use for. Each is a few hundredths of a plain command's time, or more. */
const OCLIF_CUTS = {
  // bin/cw.cjs checks the version, without semver.
  'index.js': [
    ["require('semver')", 'undefined'],
    ['\ncheckNodeVersion();', ''],
  ],
  // It would look for WSL, and on Windows start PowerShell to learn the shell's name.
  'util/os.js': [["(await import('wsl-utils'))", '({})']],
  'config/plugin.js': [
    // Setting up a collator.
    ['a.id.localeCompare(b.id)', 'a.id < b.id ? -1 : 1'],
    // The commands are listed, never searched for.
    ['require("tinyglobby")', '{}'],
  ],
};

const leanOclif = {
  name: 'lean-oclif',
  setup(bundler) {
    for (const [file, cuts] of Object.entries(OCLIF_CUTS)) {
      bundler.onLoad({ filter: new RegExp(`@oclif.core.lib.${file.replace('/', '.')}$`) }, ({ path }) => ({
        contents: cuts.reduce((source, [from, to]) => source.replaceAll(from, to), readFileSync(path, 'utf8')),
      }));
    }
  },
};

/** `cw:commands`: each file in src/commands, by its oclif id. */
const commandList = {
  name: 'command-list',
  setup(bundler) {
    const resolveDir = join(root, 'src/commands');
    bundler.onResolve({ filter: /^cw:commands$/ }, ({ path }) => ({ path, namespace: 'commands' }));
    bundler.onLoad({ filter: /./, namespace: 'commands' }, () => {
      const files = readdirSync(resolveDir, { recursive: true }).map((file) => file.replaceAll('\\', '/'));
      const entries = files
        .filter((file) => file.endsWith('.ts'))
        .sort()
        // Getters, so that a command's module runs only when that command does.
        .map(
          (file) =>
            `get '${file.replace(/(\/index)?\.ts$/, '').replaceAll('/', ':')}'() { return require('./${file}').default; }`,
        );
      return { contents: `export const COMMANDS = { ${entries} };`, resolveDir };
    });
  },
};

export async function bundleCli(out) {
  const lazy = {};
  await build({ ...COMMON, entryPoints: ['src/cli/start.ts'], outfile: `${out}/cli.cjs`, format: 'cjs' });
  await build({
    ...COMMON,
    entryPoints: ['src/cli/main.ts'],
    outfile: `${out}/commands.cjs`,
    // V8's code cache serves scripts only, and a cached script has no `import()` of its own.
    format: 'cjs',
    supported: { 'dynamic-import': false },
    define: { ...COMMON.define, 'import.meta.url': 'bundleUrl', 'import.meta.dirname': '__dirname' },
    banner: { js: "'use strict';const bundleUrl=require('node:url').pathToFileURL(__filename).href;" },
    plugins: [commandList, lazyImports(lazy), leanOclif],
  });
  await bundleModules(out, lazy);
}
