import { existsSync, realpathSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import type { CommandContext } from '../cli/context';
import { isProgram } from '../common/paths';
import { outputOf } from '../common/run-program';
import { tilde } from '../common/user-files';
import { attempt } from '../diagnostics/error';
import { withoutShims } from '../harden/find-tool';
import { findShell, type Shell } from '../harden/shell-path';
import { lineForThisShell, sourceLine } from '../harden/shell-scripts';
import { machinePath, missingSettings } from '../harden/windows-path';
import type { HomePaths } from '../home/paths';
import { isWindows } from '../platform/choose';
import { files } from '../platform/files';
import { drift, type Finding, ok, orOk, problem, warning } from './finding';

const MODES = { login: '-lc', interactive: '-ic', 'interactive login': '-lic', plain: '-c' };

/** What prints the program that a name runs, and any alias or function of that name. */
const PROBES: Record<Shell, (tool: string) => [program: string, definition: string]> = {
  bash: (tool) => [`type -P ${tool}`, `alias ${tool}; declare -f ${tool}`],
  zsh: (tool) => [`whence -p ${tool}`, `alias ${tool}; typeset -f ${tool}`],
  fish: (tool) => [`command -s ${tool}`, `functions --no-details ${tool}`],
};

const isShimFolder = (folder: string, paths: HomePaths): boolean =>
  folder === paths.bin || attempt(() => realpathSync(folder) === realpathSync(paths.bin)) === true;

/** The program that this PATH runs for a hardened tool in place of its shim, if there is one. */
export function programBeforeShim(
  pathVariable: string,
  tools: string[],
  { paths, cwd }: CommandContext,
): string | undefined {
  const folders = pathVariable.split(delimiter).map((folder) => resolve(cwd, folder));
  const shims = folders.findIndex((folder) => isShimFolder(folder, paths));
  const earlier = shims < 0 ? folders : folders.slice(0, shims);
  return earlier.flatMap((folder) => tools.flatMap((tool) => files.candidates(join(folder, tool)))).find(isProgram);
}

/** A definition is not shown, since it may hold a token. */
function checkDefinition(shell: Shell, tool: string, definition: string, paths: HomePaths): Finding[] {
  if (!definition) return [];
  const message = `${shell} has an alias or function named ${tool}`;
  const fix = `Remove it, or have it call \`command ${tool}\`.`;
  const byPath = new RegExp(`/${tool}(?![\\w./-])`).test(definition.replaceAll(join(paths.bin, tool), ''));
  return [
    byPath
      ? problem('aliases', `${message} that runs it by its path, past the shim`, fix)
      : warning('aliases', `${message}, which comes before the shim`, fix),
  ];
}

/** A fish that the person has never run would make its data folder in their home. */
function probeEnvironment(shell: Shell, { env, paths }: CommandContext): CommandContext['env'] {
  const data = join(env.XDG_DATA_HOME || join(env.HOME ?? '', '.local', 'share'), 'fish');
  return { ...withoutShims(env), ...(shell === 'fish' && !existsSync(data) && { XDG_DATA_HOME: paths.run }) };
}

/** Starts the shell as a new terminal would, with no shims on the PATH that it inherits. */
async function probe(
  shell: Shell,
  program: string,
  flags: string,
  tools: string[],
  context: CommandContext,
): Promise<string[] | undefined> {
  const script = ['', ...tools.flatMap(PROBES[shell]), ''].join(`; printf '\\0'; `).slice(2);
  const output = await outputOf(program, [flags, script], {
    env: probeEnvironment(shell, context),
    cwd: context.env.HOME,
  });
  const answers = output?.split('\0').slice(-2 * tools.length - 1, -1);
  return answers?.length === 2 * tools.length ? answers.map((answer) => answer.trim()) : undefined;
}

async function checkShell(shell: Shell, program: string, tools: string[], context: CommandContext): Promise<Finding[]> {
  const { paths, env } = context;
  const line = sourceLine(paths, shell === 'fish');
  // A plain bash reads no start-up file. It has the PATH of this shell.
  const modes = Object.entries(MODES).filter(([mode]) => shell !== 'bash' || mode !== 'plain');
  const results = await Promise.all(
    modes.map(async ([mode, flags]) => ({ mode, answers: await probe(shell, program, flags, tools, context) })),
  );
  const silent = results.filter(({ answers }) => !answers).map(({ mode }) => mode);
  const missed = results.flatMap(({ mode, answers }) => {
    const found = answers?.find((answer, index) => index % 2 === 0 && !isShimFolder(dirname(answer), paths));
    return found === undefined ? [] : [{ mode, found }];
  });
  const findings: Finding[] = [];
  if (silent.length > 0) {
    const fix = `A start-up file exits, waits or runs another program. Put \`${line}\` before that.`;
    findings.push(warning('path', `a new ${shell} (${silent.join(', ')}) could not be checked`, fix));
  }
  if (missed[0]) {
    const message = `a new ${shell} (${missed.map(({ mode }) => mode).join(', ')}) finds ${tilde(missed[0].found, env) || 'nothing'} in place of the shim`;
    findings.push({
      ...drift('path', message),
      fix: `Run \`cw doctor --fix\`, or put this after the last change to PATH in its start-up files: ${line}`,
    });
  }
  const definitions = tools.flatMap((tool, index) =>
    checkDefinition(shell, tool, results.map(({ answers }) => answers?.[2 * index + 1]).join(''), paths),
  );
  return [
    ...orOk(findings, 'path', `the shims are first in a new ${shell} (${modes.map(([mode]) => mode).join(', ')})`),
    ...definitions,
  ];
}

function checkThisShell(tools: string[], context: CommandContext): Finding {
  const { paths, env } = context;
  const fix = `Open a new terminal, or run: ${lineForThisShell(paths, env)}`;
  const onPath = (env.PATH ?? '').split(delimiter).some((folder) => isShimFolder(folder, paths));
  if (!onPath) return warning('path', 'this shell, and each plain shell that it starts, has no shims on its PATH', fix);
  const other = programBeforeShim(env.PATH ?? '', tools, context);
  return other
    ? problem('path', `this shell finds ${tilde(other, env)} before the shim`, fix)
    : ok('path', 'the shims are first in this shell');
}

/** Reads the settings, and starts no shell. */
function checkWindowsPath(tools: string[], context: CommandContext): Finding[] {
  const findings = missingSettings(context.paths).map((setting) => drift('path', `${setting} lacks the shims`));
  const expanded = machinePath().replace(/%(\w+)%/g, (_, name: string) => context.env[name.toUpperCase()] ?? '');
  const first = programBeforeShim(expanded, tools, context);
  if (first) {
    const message = `the machine's PATH has ${first} before the shim, for a program that no shell started`;
    findings.push(warning('path', message, "Start harnesses from a terminal, or move that folder to the user's PATH."));
  }
  return orOk(findings, 'path', "the shims are in your PATH and in cmd's AutoRun");
}

export async function checkShells(context: CommandContext, tools: string[]): Promise<Finding[]> {
  if (isWindows) return [checkThisShell(tools, context), ...checkWindowsPath(tools, context)];
  const shells = (Object.keys(PROBES) as Shell[]).map(async (shell) => {
    const program = findShell(shell, context.env);
    return program ? checkShell(shell, program, tools, context) : [];
  });
  return [checkThisShell(tools, context), ...(await Promise.all(shells)).flat()];
}
