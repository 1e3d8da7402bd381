import { isAbsolute, resolve } from 'node:path';
import { type Command, forEachChild, parse, type Redirection, type SyntaxNode, type Word, type WordPart } from 'unbash';
import type { Environment } from '../classify/types';
import { isWindows } from '../platform/choose';
import { powerShellStatements } from './powershell';
import { UNTOLD } from './untold';
import { innerOf, programName } from './wrappers';

export { UNTOLD };

const MAX_NESTING = 8;

/** `either` is PowerShell, unless the line is none of its. */
export type Shell = 'posix' | 'powershell' | 'either';

/** One program that a line would start, with wrappers and shells around it taken off. */
export interface Step {
  /** The program's file name, without its folder. Empty for a mere redirection. */
  name: string;
  args: string[];
  /** Files that are redirected to its input. */
  inputs: string[];
  /** Undefined after a `cd` to a place that cannot be told. */
  cwd: string | undefined;
  env: Environment;
}

type Scope = Pick<Step, 'cwd' | 'env'>;

function expandPart(part: WordPart, env: Environment): string {
  if (part.type === 'DoubleQuoted') return part.parts.map((inner) => expandPart(inner, env)).join('');
  if ('value' in part) return part.value;
  if (part.type === 'BraceExpansion') return part.text;
  const name = /^\$\{?(\w+)\}?$/.exec(part.text)?.[1];
  return (name && Object.hasOwn(env, name) ? env[name] : undefined) ?? UNTOLD;
}

function expand({ parts, value, text }: Word, env: Environment): string {
  const word = parts ? parts.map((part) => expandPart(part, env)).join('') : value;
  return /^~(\/|$)/.test(text) ? (env.HOME ?? UNTOLD) + word.slice(1) : word;
}

/** An unquoted variable gives as many words as it holds. */
function fieldsOf(word: Word, env: Environment): string[] {
  const text = expand(word, env);
  return /^\$\{?\w+\}?$/.test(word.text) ? text.split(/\s+/).filter(Boolean) : [text];
}

function withVariables(env: Environment, pairs: string[]): Environment {
  const set = pairs.map((pair) => /^(\w+)=(.*)$/s.exec(pair)).filter((match) => match !== null);
  return set.length > 0 ? { ...env, ...Object.fromEntries(set.map(([, name, value]) => [name, value])) } : env;
}

/** Git Bash spells `C:\` as `/c/`, and editors as `/c:/`. */
export const nativePath = (path: string): string => (isWindows ? path.replace(/^\/([a-z]):?(\/|$)/i, '$1:/') : path);

export function pathFrom(cwd: string | undefined, path: string): string | undefined {
  if (path.includes(UNTOLD) || (cwd === undefined && !isAbsolute(path))) return undefined;
  return resolve(cwd ?? '/', nativePath(path));
}

function inputsOf(redirects: readonly Redirection[], env: Environment): string[] {
  return redirects.flatMap((each) => (each.operator === '<' && each.target ? [expand(each.target, env)] : []));
}

function inlineInput(redirects: readonly Redirection[], env: Environment): string | undefined {
  const given = redirects.findLast(({ type }) => type !== 'Redirect');
  return given?.type === 'HereDoc' ? given.body.text : given?.target && expand(given.target, env);
}

/** Walks a line in order, and follows its `cd` and its variables as far as they can be told. */
class Walk {
  readonly steps: Step[] = [];
  private nesting = 0;

  /** A line with a syntax error runs nothing that can be relied on, so it has no steps. */
  line(text: string, scope: Scope): void {
    if (this.nesting === MAX_NESTING) return;
    const script = parse(text);
    this.nesting++;
    if (!script.errors?.length) this.visit(script, scope);
    this.nesting--;
  }

  powerShell(text: string, { cwd, env }: Scope): void {
    if (this.nesting === MAX_NESTING) return;
    const scope = { cwd, env };
    this.nesting++;
    for (const statement of powerShellStatements(text, env)) {
      if ('variable' in statement) scope.env = { ...scope.env, [statement.variable]: statement.value };
      else {
        this.changeFolder(statement.words, scope);
        this.run(statement.words, scope, []);
      }
    }
    this.nesting--;
  }

  private changeFolder([program, ...operands]: string[], scope: Scope): void {
    if (program !== 'cd' && program !== 'pushd' && program !== 'popd') return;
    const folder = operands.find((each) => !/^-./.test(each)) ?? (program === 'cd' ? scope.env.HOME : undefined);
    scope.cwd = folder === undefined || folder === '-' ? undefined : pathFrom(scope.cwd, folder);
    scope.env = { ...scope.env, PWD: scope.cwd };
  }

  private visit(node: SyntaxNode, scope: Scope): void {
    const isOwnShell = /^(Subshell|CommandExpansion|ProcessSubstitution)$/.test(node.type);
    const inner = isOwnShell ? { ...scope } : scope;
    const isPiped = node.type === 'Pipeline' && node.commands.length > 1;
    if (node.type === 'For') inner.env = withVariables(inner.env, [`${node.name.value}=${UNTOLD}`]);
    if (node.type === 'Redirected') this.run([], scope, inputsOf(node.redirects, scope.env));
    forEachChild(node, (child) => this.visit(child, isPiped ? { ...scope } : inner));
    if (node.type === 'Command') this.command(node, scope);
  }

  private command({ name, args, prefix, redirects }: Command, scope: Scope): void {
    const { env } = scope;
    const wordsOf = (arg: Command['args'][number]): string[] =>
      arg.type === 'Word'
        ? fieldsOf(arg, env)
        : [`${arg.name}=${arg.value.type === 'Word' && !arg.append ? expand(arg.value, env) : UNTOLD}`];
    const variables = prefix.flatMap((each) => (each.type === 'Assignment' ? wordsOf(each) : []));
    const words = (name ? [name, ...args] : []).flatMap(wordsOf);
    const [program, ...operands] = words;
    if (!program || program === 'export') scope.env = withVariables(env, [...variables, ...operands]);
    this.changeFolder(words, scope);
    const own = { cwd: scope.cwd, env: withVariables(env, variables) };
    this.run(words, own, inputsOf(redirects, env), inlineInput(redirects, env));
  }

  private run(words: string[], { cwd, env }: Scope, inputs: string[], input?: string): void {
    const inner = innerOf(words);
    if (inner && 'words' in inner) {
      const scope = { cwd: pathFrom(cwd, inner.folder ?? '.'), env: withVariables(env, inner.variables) };
      const adds = /(^|\/)(xargs|find)$/.test(words[0] ?? '') ? [UNTOLD] : [];
      return this.run([...inner.words, ...adds], scope, inputs, input);
    }
    this.steps.push({ name: programName(words[0] ?? ''), args: words.slice(1), inputs, cwd, env });
    if (inner && 'powerShell' in inner) return this.powerShell(inner.powerShell, { cwd, env });
    const line = inner && ('line' in inner ? inner.line : input);
    if (line) this.line(line, { cwd, env });
  }
}

/** Each program that a shell line would start, as far as reading it tells. */
export function stepsOf(line: string, cwd: string, env: Environment, shell: Shell = 'posix'): Step[] {
  const walk = new Walk();
  const scope = { cwd, env: { ...env, PWD: cwd } };
  if (shell !== 'posix') walk.powerShell(line, scope);
  if (shell !== 'powershell' && walk.steps.length === 0) walk.line(line, scope);
  return walk.steps;
}
