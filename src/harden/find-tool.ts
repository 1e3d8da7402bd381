// Finds the real program behind a name, past CmdWarden's shims and a version manager's.
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import type { Environment } from '../classify/types';
import { followLinks, isProgram } from '../common/paths';
import { outputOf } from '../common/run-program';
import { attempt } from '../diagnostics/error';
import { homePaths, type HomePaths } from '../home/paths';
import { files } from '../platform/files';

export const RUNNER = files.executable('cw-runner');
const MANAGER_PROGRAM = /^(mise|rtx|asdf|aqua|volta|proto)(?:-shim|-proxy)?$/;
const MANAGER_SCRIPT = /\b(mise|rtx|asdf|aqua|proto|pyenv|rbenv|nodenv|goenv)["']? (?:exec|x|run)\b/;
const MAX_SHIM_SCRIPT_BYTES = 8192;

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
