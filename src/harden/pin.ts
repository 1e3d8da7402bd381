import { createHash } from 'node:crypto';
import {
  accessSync,
  constants,
  createReadStream,
  existsSync,
  lstatSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  statSync,
} from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, join, parse, resolve } from 'node:path';
import type { Environment } from '../classify/types';
import { followLinks } from '../common/paths';
import { attempt, CwError } from '../diagnostics/error';
import { writeJson } from '../home/files';
import { homePaths, type HomePaths } from '../home/paths';
import { platform } from '../platform';
import { isWindows } from '../platform/choose';
import { files } from '../platform/files';
import { homeVariables } from '../platform/windows/environment';
import type { Pin } from '../policy/types';
import { outputOf } from './run-program';

export const RUNNER = files.executable('cw-runner');
const MANAGER_PROGRAM = /^(mise|rtx|asdf|aqua|volta|proto)(?:-shim|-proxy)?$/;
const MANAGER_SCRIPT = /\b(mise|rtx|asdf|aqua|proto|pyenv|rbenv|nodenv|goenv)["']? (?:exec|x|run)\b/;
const MAX_SHIM_SCRIPT_BYTES = 8192;
const MAX_LINKS = 40;
/** `az --version` looks for updates on the web. */
const VERSION_ARGUMENTS = new Map([
  ['az', ['version']],
  ['ssh', ['-V']],
  ['kubectl', ['version', '--client']],
]);
/** A tool that CmdWarden starts reports to nobody, and looks up no update or instance metadata. */
export const QUIET = {
  GH_NO_UPDATE_NOTIFIER: '1',
  GH_TELEMETRY: 'false',
  AWS_EC2_METADATA_DISABLED: 'true',
  AZURE_CORE_COLLECT_TELEMETRY: '0',
  DO_NOT_TRACK: '1',
};

export function isAccessible(path: string, mode: number): boolean {
  return attempt(() => (accessSync(path, mode), true)) ?? false;
}

export function isProgram(path: string): boolean {
  return attempt(() => statSync(path).isFile()) === true && isAccessible(path, constants.X_OK);
}

/** The `bin` folder of any CmdWarden home. */
function isShimFolder(folder: string): boolean {
  const real = followLinks(folder);
  const home = homePaths(dirname(real));
  return home.bin === real && existsSync(join(files.currentBuild(home), RUNNER));
}

function isShim(program: string): boolean {
  const real = realpathSync(program);
  return basename(real) === RUNNER || isShimFolder(dirname(real));
}

/** The text of a program that is a short script. */
function scriptOf(program: string): string | undefined {
  const text = statSync(program).size <= MAX_SHIM_SCRIPT_BYTES ? attempt(() => readFileSync(program, 'latin1')) : '';
  return text?.startsWith('#!') ? text : undefined;
}

function managerOf(program: string): string | undefined {
  return (MANAGER_PROGRAM.exec(basename(realpathSync(program))) ?? MANAGER_SCRIPT.exec(scriptOf(program) ?? ''))?.[1];
}

/** A version manager's shim falls back on PATH, where ours is first. */
function isManagerShim(program: string): boolean {
  return Boolean(managerOf(program) ?? (basename(dirname(program)) === 'shims' && scriptOf(program)));
}

/** Relative entries go too: what they name depends on the caller's folder. */
function foldersWithoutShims(pathVariable: string | undefined): string[] {
  return (pathVariable ?? '').split(delimiter).filter((folder) => isAbsolute(folder) && !isShimFolder(folder));
}

/** For programs that CmdWarden starts itself, which must not come back to it through a shim. */
export function withoutShims(env: Environment): Environment {
  return { ...env, PATH: foldersWithoutShims(env.PATH).join(delimiter) };
}

export function programsOnPath(name: string, pathVariable: string | undefined): string[] {
  return foldersWithoutShims(pathVariable)
    .flatMap((folder) => files.candidates(join(folder, name)))
    .filter((program) => isProgram(program) && !isShim(program));
}

/** The first real `tool` on PATH, by the name that PATH gives it, which outlives an upgrade. */
export function findRealTool(tool: string, pathVariable: string | undefined, paths: HomePaths): string | undefined {
  return programsOnPath(tool, pathVariable).find(
    (program) => dirname(program) !== paths.bin && !isManagerShim(program),
  );
}

/** A project chooses its own npm, through nvm or mise. No run of npm gets a stored value, so any may run. */
export const followsPath = (tool: string): boolean => tool === 'npm' || tool === 'npx';

/** Like `findRealTool`, but where a version manager's shim is first it asks the manager what that runs. */
export async function locateTool(
  tool: string,
  env: Environment,
  paths: HomePaths,
  cwd = env.HOME,
): Promise<string | undefined> {
  const [first] = programsOnPath(tool, env.PATH);
  const manager = first && managerOf(first);
  const answer = manager && (await outputOf(manager, ['which', tool], { env: withoutShims(env), cwd }));
  const managed = answer ? findRealTool(tool, dirname(answer.trim()), paths) : undefined;
  return managed ?? findRealTool(tool, env.PATH, paths);
}

/** A program's file as `platform.image` spells it. */
export const imagePath = (path: string): string | undefined =>
  attempt(() => platform.comparablePath(realpathSync.native(path)));

export function pinStamp(path: string): string | undefined {
  const stat = attempt(() => statSync(path, { bigint: true }));
  return stat && `${stat.dev}:${stat.ino}:${stat.size}:${stat.ctimeNs}`;
}

/** Whether the next run that gets a credential's value would ask about this binary. */
export async function hasChanged({ path, stamp, sha256 }: Pick<Pin, 'path'> & Partial<Pin>): Promise<boolean> {
  return pinStamp(path) !== stamp && userCanWrite(path) && (await hashFile(path)) !== sha256;
}

export async function hashFile(path: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path, { highWaterMark: 1024 * 1024 })) hash.update(chunk as Buffer);
  return hash.digest('hex');
}

/** In an empty home, since gh migrates its config and writes state on any command. */
async function versionOf(path: string): Promise<string> {
  const home = await mkdtemp(join(tmpdir(), 'cw-pin-'));
  // Without this file, az looks for updates on its first run.
  writeJson(join(home, '.azure/versionCheck.json'), { versions: { core: { local: '0' } } });
  const PATH = [dirname(path), dirname(process.execPath), isWindows ? platform.trustedPath : '/usr/bin:/bin'];
  const env = { ...QUIET, ...homeVariables(home), PATH: PATH.join(delimiter) };
  const { name } = parse(path);
  const options = { env, cwd: home, readsErrors: name === 'ssh' };
  const output = await outputOf(path, VERSION_ARGUMENTS.get(name) ?? ['--version'], options);
  await rm(home, { recursive: true, force: true });
  return /\d+(?:\.\d+)+/.exec(output ?? '')?.[0] ?? 'unknown';
}

/** Runs the program to learn its version, so it is only for one that is accepted. */
export async function pinTool(path: string, keepLogin: boolean): Promise<Pin> {
  // The stamp comes first, so that a change while hashing shows on the next run.
  const stamp = pinStamp(path);
  if (!stamp) throw new CwError('CW_NO_TOOL', `${path} does not exist`);
  const [sha256, version] = await Promise.all([hashFile(path), versionOf(path)]);
  return { path, sha256, stamp, version, keepLogin };
}

/** Whether this user could change what `path` runs: the file, a link on the way, or a folder above any of them. */
export function userCanWrite(path: string, linksLeft = MAX_LINKS): boolean {
  const stat = attempt(() => lstatSync(path));
  const folder = dirname(path);
  if (!stat || linksLeft === 0) return true;
  if (folder !== path && userCanWrite(folder, linksLeft)) return true;
  if (stat.isSymbolicLink()) return userCanWrite(resolve(realpathSync(folder), readlinkSync(path)), linksLeft - 1);
  // An owner can give themselves the right.
  return stat.uid === process.getuid?.() || isAccessible(path, constants.W_OK);
}
