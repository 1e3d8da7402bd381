import { closeSync, constants, openSync, readSync, realpathSync, statSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, sep } from 'node:path';
import { sha256 } from '../common/hash';
import { isAccessible, isProgram } from '../common/paths';
import { attempt, CwError } from '../diagnostics/error';
import { hashFile } from '../harden/pin';
import { files } from '../platform/files';

/** Where a command is typed. */
export interface Place {
  cwd: string;
  path: string | undefined;
}

const DEFAULT_PATH = '/usr/local/bin:/usr/bin:/bin';
const INTERPRETER =
  /^((ba|da|a|z|fi|m?k|t?c|pw)?sh|node(js)?|deno|bun|tsx|ts-node|python|pypy|uv|ruby|perl|php|lua|Rscript|java|[gm]?awk)[\d.]*$/;
const SCRIPT_NAME = /\.((ba|z|k|fi)?sh|ps1|cmd|bat|[cm]?[jt]sx?|py|rb|pl|php|lua|R|awk|jar|go|mk)$/;
/** Programs that find their script in the folder. */
const RECIPES: [program: RegExp, files: string[]][] = [
  [/^(npm|npx|pnpm|yarn|bun)$/, ['package.json']],
  [/^g?make$/, ['GNUmakefile', 'makefile', 'Makefile']],
  [/^just$/, ['justfile', 'Justfile', '.justfile']],
];

const isFile = (path: string): boolean => attempt(() => statSync(path, { throwIfNoEntry: false })?.isFile()) === true;

const isPath = (word: string): boolean => word.includes('/') || word.includes(sep);

/** As the kernel would read it: `..` after a link leads out of the link's target, so nothing is tidied away. */
const from = (cwd: string, path: string): string => (isAbsolute(path) ? path : `${cwd}/${path}`);

/** One spelling for each file. A link in the last place stays, since a program may act on its name. */
function canonicalPath(path: string): string {
  return join(attempt(() => realpathSync.native(dirname(path))) ?? dirname(path), basename(path));
}

function startOf(file: string): string {
  const fd = openSync(file, 'r');
  try {
    const bytes = Buffer.alloc(2);
    return bytes.toString('latin1', 0, readSync(fd, bytes));
  } finally {
    closeSync(fd);
  }
}

function onPath(name: string, { cwd, path = DEFAULT_PATH }: Place): string | undefined {
  const tried = path.split(delimiter).flatMap((folder) => files.candidates(from(cwd, `${folder || '.'}/${name}`)));
  return tried.find((file) => isFile(file) && isProgram(file));
}

/** The file that a shell would run for this word. */
export function findProgram(word: string, place: Place): string {
  const file = isPath(word)
    ? files.candidates(from(place.cwd, word)).find((each, at, all) => isFile(each) || at === all.length - 1)
    : onPath(word, place);
  if (file && isProgram(file)) return file;
  if (file && isFile(file)) throw new CwError('CW_NO_TOOL', `${word} is not executable`, 'Allow that with `chmod +x`.');
  const fix = "Check its name. For a shell's own command or a pipeline, use: sh -c '…'";
  throw new CwError('CW_NO_TOOL', `there is no program ${word}${file ? '' : ' on PATH'}`, fix);
}

/** The files among a command's words, or inside a word such as that of `sh -c`, that hold what it runs. */
function scriptsOf([program = '', ...args]: string[], place: Place): string[] {
  const found = findProgram(program, place);
  const isOwnBinary = isPath(program) && isAccessible(found, constants.W_OK);
  const scripts = isOwnBinary || /\.(cmd|bat)$/i.test(found) || attempt(() => startOf(found)) === '#!' ? [found] : [];
  const words = [...new Set(args.flatMap((arg) => [arg, ...arg.split(/[\s;&|()<>"'`=]+/)]))].filter(Boolean);
  let awaitsScript = false;
  for (const [index, word] of [program, ...words].entries()) {
    const name = basename(word, '.exe');
    const file = from(place.cwd, word);
    if (INTERPRETER.test(name) && (index === 0 || isAbsolute(word) || !isFile(file))) awaitsScript = true;
    else if (index > 0 && isFile(file)) {
      if (awaitsScript || SCRIPT_NAME.test(name) || attempt(() => startOf(file)) === '#!') scripts.push(file);
      awaitsScript = false;
    }
    const recipes = RECIPES.find(([runner]) => runner.test(name))?.[1] ?? [];
    scripts.push(...recipes.map((recipe) => from(place.cwd, recipe)).filter(isFile));
  }
  return scripts;
}

/** The SHA-256 of the script that would run, or of the hashes of several. Undefined for a command without one. */
export async function scriptHash(command: string[], place: Place): Promise<string | undefined> {
  const hashes: string[] = [];
  for (const script of scriptsOf(command, place)) hashes.push(await hashFile(script));
  return hashes.length > 1 ? sha256(hashes.join()) : hashes[0];
}

/** As rules and sessions compare it: the program and each script by its full path, however they were typed. */
export function canonicalWords([program = '', ...args]: string[], place: Place): string[] {
  const scripts = new Set(scriptsOf([program, ...args], place));
  const spelled = (arg: string): string =>
    scripts.has(from(place.cwd, arg)) ? canonicalPath(from(place.cwd, arg)) : arg;
  return [canonicalPath(findProgram(program, place)), ...args.map(spelled)];
}
