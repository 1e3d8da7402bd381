import { cpSync, existsSync, mkdirSync, readdirSync, realpathSync, renameSync, rmSync, statSync } from 'node:fs';
import { delimiter, join, sep } from 'node:path';
import { localVerbs, packFor } from '../classify/packs';
import type { Build } from '../cli/build';
import { attempt, CwError } from '../diagnostics/error';
import { readJson } from '../home/files';
import { readLaunchFile, writeLaunchFile } from '../home/launch-file';
import type { HomePaths } from '../home/paths';
import { files, shimFile } from '../platform/files';
import type { Pin } from '../policy/types';
import { followsPath, RUNNER } from './find-tool';

export const CREDENTIAL_HELPER = 'git-credential-cmdwarden';
/** The shims that every hardened home has, beside one for each tool. */
const OWN_SHIMS = ['cw', 'cmdwarden', CREDENTIAL_HELPER];
/** The credential helper that aws's and kubectl's config files name. */
export const TOOL_HELPER = 'cmdwarden-credential';
/** Links that come and go with a tool's shim. */
const FURTHER_SHIMS: Record<string, string[]> = {
  aws: [TOOL_HELPER],
  kubectl: [TOOL_HELPER],
  docker: ['docker-credential-cmdwarden'],
  npm: ['npx'],
  ssh: ['scp', 'sftp'],
};

/** A global package of one version of Node, or Homebrew's or Scoop's folder for one version of CmdWarden. */
const IN_VERSION_FOLDER =
  /^(.+\/(?:Cellar|apps)\/cmdwarden|.+(?=\/[^/]+\/(?:installation\/)?(?:lib\/)?node_modules\/cmdwarden\/))\/v?\d+\.\d+\.[^/]+\/(.+)$/;
const STICKY = 0o1000;

export function buildIdOf(dir: string): string | undefined {
  const id = attempt(() => (readJson(join(dir, 'build.json')) as { id: unknown }).id);
  return typeof id === 'string' && /^[\w-]+$/.test(id) ? id : undefined;
}

/** False for what an interrupted install left. `bytes` is from `sizeOf` in scripts/build/hashes.mjs. */
export function isWholeBuild(dir: string): boolean {
  const isWhole = (): boolean => {
    const { bytes = 0 } = readJson(join(dir, 'build.json')) as { bytes?: number };
    const names = readdirSync(dir).filter((name) => !/\.(node|cache)$|^build\.json$/.test(name));
    return names.reduce((sum, name) => sum + statSync(join(dir, name)).size, 0) >= bytes;
  };
  return existsSync(join(dir, RUNNER)) && attempt(isWhole) === true;
}

export function isWholeCopy(source: string, copy: string): boolean {
  return readdirSync(source, { recursive: true, encoding: 'utf8' }).every((name) => {
    const original = statSync(join(source, name));
    const copied = attempt(() => statSync(join(copy, name)));
    return original.isDirectory() || (copied?.size === original.size && (original.mode & ~copied.mode & 0o500) === 0);
  });
}

/** Copies the build into the home and makes it current. The build before it stays, since an agent may still run it. */
export function installRuntime(paths: HomePaths, build: Build): string {
  const id = buildIdOf(build.dir);
  if (!id || !isWholeBuild(build.dir)) {
    throw new CwError('CW_CONFIG', `${build.dir} is not a whole build`, 'Install or build CmdWarden again.');
  }
  const folder = join(paths.runtime, id);
  mkdirSync(paths.runtime, { recursive: true, mode: 0o700 });
  if (!isWholeCopy(build.dir, folder)) {
    const draft = `${folder}.cw-draft`;
    try {
      rmSync(draft, { recursive: true, force: true });
      cpSync(realpathSync(build.dir), draft, { recursive: true, dereference: true });
      rmSync(folder, { recursive: true, force: true });
      renameSync(draft, folder);
    } finally {
      rmSync(draft, { recursive: true, force: true });
    }
  }
  const previous = files.currentBuildId(paths);
  if (previous !== id) {
    files.setCurrentBuild(paths, id);
    const older = readdirSync(paths.runtime).filter((name) => ![id, previous, 'current'].includes(name));
    for (const name of older) attempt(() => rmSync(join(paths.runtime, name), { recursive: true, force: true }));
  }
  return folder;
}

/** Also refuses a home such as `~/.local`, where a shim would replace one of the user's programs. */
export function assertOwnShimFolder(paths: HomePaths): void {
  const { bin, runtime } = paths;
  const fix = `Set CW_HOME to a folder of its own, with no "${delimiter}" or control character in its path.`;
  if (bin.includes(delimiter) || /\p{Cc}/u.test(bin))
    throw new CwError('CW_USAGE', `${bin} cannot be put on PATH`, fix);
  const isForeign = (name: string): boolean => !files.isShim(paths, join(bin, name));
  if (!existsSync(runtime) && attempt(() => readdirSync(bin))?.some(isForeign)) {
    throw new CwError('CW_USAGE', `${bin} holds other programs`, fix);
  }
}

/** The links that these tools need. */
export function shimsOf(tools: string[]): string[] {
  const further = tools.flatMap((tool) => (Object.hasOwn(FURTHER_SHIMS, tool) ? (FURTHER_SHIMS[tool] ?? []) : []));
  return [...new Set([...tools, ...OWN_SHIMS, ...further])];
}

/** Returns the names that were missing or wrong. */
export function installShims(paths: HomePaths, tools: string[]): string[] {
  mkdirSync(paths.bin, { recursive: true, mode: 0o700 });
  const wrong = shimsOf(tools).filter((name) => !files.isShim(paths, shimFile(paths, name)));
  for (const name of wrong) files.placeShim(paths, shimFile(paths, name));
  return wrong;
}

/** Whoever can add a folder beside the package's could replace the package too, unless everybody may, as in /tmp. */
function buildsBeside(dir: string): string[] | undefined {
  const [, versions, rest] = IN_VERSION_FOLDER.exec(dir.replaceAll(sep, '/')) ?? [];
  if (!versions || !rest || statSync(versions).mode & STICKY) return undefined;
  const ids = attempt(() => readdirSync(versions))?.flatMap((name) => buildIdOf(join(versions, name, rest)) ?? []);
  return ids && [...new Set(ids)].sort();
}

export function syncLaunchFile(paths: HomePaths, pins: Readonly<Record<string, Pin>>, build?: Build): void {
  const before = readLaunchFile(paths);
  const homeCli = join(files.currentBuild(paths), 'cli.cjs');
  const runtime = attempt(() => realpathSync(paths.runtime)) ?? paths.runtime;
  const fromPackage = build && !realpathSync(build.dir).startsWith(runtime + sep);
  const known = Array.isArray(before?.cli) ? before.cli : [];
  const packageCli = fromPackage
    ? [join(build.dir, 'cli.cjs')]
    : known.filter((cli) => !cli.startsWith(paths.runtime + sep));
  const tools = Object.entries(pins).map(([tool, { path }]) => {
    const pack = packFor(tool);
    return [tool, { path, localVerbs: pack && !followsPath(tool) ? localVerbs(pack) : [] }] as const;
  });
  const launch = {
    version: 1 as const,
    node: build?.node ?? before?.node ?? process.execPath,
    cli: [...packageCli, homeCli],
    knownBuilds: fromPackage ? buildsBeside(build.dir) : before?.knownBuilds,
    tools: Object.fromEntries(tools),
  };
  if (JSON.stringify(launch) !== JSON.stringify(before)) writeLaunchFile(paths, launch);
}
