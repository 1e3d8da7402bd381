// Reads a PowerShell line as far as the hook needs: which programs it starts, and with which words.
import type { Environment } from '../classify/types';
import { asUnix, valueOf } from './cmdlets';
import { UNTOLD } from './untold';

/** A command with its cmdlet under the name of the Unix program that does the same, or a variable being set. */
export type Statement = { words: string[] } | { variable: string; value: string };

const MAX_DEPTH = 32;
const ESCAPES: Record<string, string> = { n: '\n', t: '\t', r: '\r', '\n': '' };
const KEYWORD = /^(if|elseif|else|foreach|for|while|do|switch|try|catch|finally|function|param)$/i;
const SKIPPED = /(?:[ \t\r]|`\r?\n|<#.*?#>|#[^\n]*|[\d*]?>&\d|[\d*]?>>?\s*(?:"[^"]*"|'[^']*'|[^\s;|)}]+))+/sy;
const VARIABLE = /\$(?:\{([^}]*)\}|((?:\w+:)?\w+))/y;
/** What comes before a command and does not change it: `return`, a type, or a key in a table. */
const LEAD = /return[ \t]+|\[[\w.[\]]+\][ \t]*(?=\$)|\w+[ \t]+=[ \t]+/iy;
/** Only a plain `=` tells the value: not `+=`, a member's or a loop's. */
const ASSIGNMENT = /\$((?:\w+:)?\w+|\{[\w:]+\})[ \t]*([-+]?=|(?:\.\w+|\[[^\]\n]{0,80}\])+[ \t]*=|(?<=\s)in\s)\s*/iy;
const CLOSERS: Record<string, string> = { '(': ')', '{': '}' };

const keyOf = (name: string): string => name.toLowerCase().replace(/^(script|global|local):/, '');

class Reader {
  readonly statements: Statement[] = [];
  /** By lower-case name, as PowerShell has no letter case. */
  private readonly variables = new Map<string, string | undefined>();
  private at = 0;

  constructor(
    private readonly text: string,
    env: Environment,
  ) {
    for (const [name, value] of Object.entries(env)) this.variables.set(`env:${name.toLowerCase()}`, value);
    this.variables.set('home', env.HOME).set('pwd', '.');
  }

  private take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at;
    const match = pattern.exec(this.text);
    if (match) this.at = pattern.lastIndex;
    return match;
  }

  /** Gives the value of a block that is one statement. Throws SyntaxError for a line that PowerShell would not run. */
  block(closer?: string, depth = 0): string {
    if (depth > MAX_DEPTH) throw new SyntaxError('nested too deeply');
    for (let count = 1; ; count++) {
      const value = this.statement(depth);
      const next = this.text[this.at++];
      if (next === closer) return count === 1 ? value : UNTOLD;
      if (next === undefined || /[)}]/.test(next)) throw new SyntaxError('unbalanced');
    }
  }

  private statement(depth: number): string {
    this.take(SKIPPED);
    this.take(LEAD);
    const [, assigned, operator] = this.take(ASSIGNMENT) ?? [];
    const isCall = Boolean(this.take(/[&.](?=[\s'"$({])\s*/y));
    // Without the call operator, a quoted text or a variable is only a value.
    const isValue = !isCall && /['"$@[(\d]/.test(this.text[this.at] ?? '');
    const words: string[][] = [];
    while ((this.take(SKIPPED), !/^[;|&\n)}]?$/.test(this.text[this.at] ?? ''))) {
      if (this.take(/--%/y)) words.push(...(this.take(/[^\n|]*/y)?.[0].match(/\S+/g) ?? []).map((word) => [word]));
      else words.push(this.word(depth));
    }
    const [name = '', ...args] = words.map((pieces) => pieces.join(''));
    if (name && !isValue && !KEYWORD.test(name)) this.statements.push({ words: asUnix(name, args) });
    // Several pieces are an expression, such as 'a'+'b', and a pipe changes the value.
    const told = isValue ? (words.flat().length === 1 ? name : UNTOLD) : valueOf(name, args);
    const value = this.text[this.at] === '|' ? UNTOLD : told;
    if (assigned) this.assign(assigned.replace(/[{}]/g, ''), operator === '=' ? value : UNTOLD);
    return value;
  }

  private assign(name: string, value: string): void {
    this.variables.set(keyOf(name), value);
    if (/^env:/i.test(name)) this.statements.push({ variable: name.slice(4).toUpperCase(), value });
  }

  /** In pieces: each quoted text, variable, group or plain letter. */
  private word(depth: number): string[] {
    if (this.take(/</y)) throw new SyntaxError('PowerShell has no such redirection');
    const pieces: string[] = [];
    if (this.take(/\[(?:System\.)?IO\.File\]::Read(?:All)?\w+\(\s*/iy)) {
      this.statements.push({ words: ['cat', this.piece(depth + 1)] });
      this.block(')', depth + 1);
      pieces.push(UNTOLD);
    }
    if (this.take(/~(?=[\\/\s]|$)/y)) pieces.push(this.variables.get('home') ?? UNTOLD);
    if (this.take(/\$\w+(?=\.\w|\[)/y)) pieces.push(UNTOLD);
    while (!/^[\s;|&)}]?$/.test(this.text[this.at] ?? '')) pieces.push(this.piece(depth));
    // Any other white space ends a word too.
    if (pieces.length === 0) this.take(/[^\S\n]/y);
    return pieces;
  }

  private piece(depth: number): string {
    const hereText = this.take(/@(['"])\r?\n(.*?)\r?\n\1@/sy);
    if (hereText) return hereText[1] === '"' && /[$`]/.test(hereText[2] ?? '') ? UNTOLD : (hereText[2] ?? '');
    const literal = this.take(/'((?:[^']|'')*)'/y)?.[1];
    if (literal !== undefined) return literal.replaceAll("''", "'");
    if (this.take(/'/y)) throw new SyntaxError('an open quote');
    if (this.take(/"/y)) return this.quoted(depth);
    if (this.take(/(?<=\s)@\w+/y)) return UNTOLD;
    const opener = this.take(/@?([({])/y)?.[1];
    if (!opener) return this.expansion(depth);
    const value = this.block(CLOSERS[opener], depth + 1);
    return opener === '(' ? value : UNTOLD;
  }

  private quoted(depth: number): string {
    let text = '';
    while (!this.take(/"(?!")/y)) {
      if (this.at >= this.text.length) throw new SyntaxError('an open quote');
      text += this.take(/""/y) ? '"' : this.expansion(depth);
    }
    return text;
  }

  /** What stands for the same in quotes and out of them. */
  private expansion(depth: number): string {
    const escaped = this.take(/`(.)/sy)?.[1];
    if (escaped) return ESCAPES[escaped] ?? escaped;
    if (this.take(/\$\(/y)) return this.block(')', depth + 1);
    const variable = this.take(VARIABLE);
    if (variable) return this.variables.get(keyOf(variable[1] ?? variable[2] ?? '')) ?? UNTOLD;
    return this.text[this.at++] ?? '';
  }
}

/** None for a line with a syntax error, which runs nothing. */
export function powerShellStatements(line: string, env: Environment): Statement[] {
  // PowerShell takes typographic quotes for plain ones.
  const reader = new Reader(line.replace(/[‘’‚‛]/g, "'").replace(/[“”„]/g, '"'), env);
  try {
    reader.block();
    return reader.statements;
  } catch (error) {
    if (error instanceof SyntaxError) return [];
    throw error;
  }
}

/** A flag may be cut short, and may start with a slash. */
function isFlag(word: string, name: string, shortest: number): boolean {
  const given = /^(?:--?|\/)(\w+)$/.exec(word)?.[1]?.toLowerCase() ?? '';
  return given.length >= shortest && name.startsWith(given);
}

const takesValue = (word: string): boolean =>
  /^-(ex\w*|ep|w|wi\w*|wd|wo\w*|o|of|ou\w*|if|inp\w*|v|version|config\w*|settings\w*)$/i.test(word);

/** The line that `powershell` or `pwsh` runs for these arguments, if they hold one. */
export function lineOfPowerShell(program: string, args: string[]): string | undefined {
  for (let at = 0, arg; (arg = args[at]) !== undefined; at += takesValue(arg) ? 2 : 1) {
    if (isFlag(arg, 'encodedcommand', 1) || isFlag(arg, 'ec', 2)) {
      return Buffer.from(args[at + 1] ?? '', 'base64').toString('utf16le');
    }
    if (isFlag(arg, 'command', 1)) return args.slice(at + 1).join(' ');
    if (isFlag(arg, 'file', 1)) return undefined;
    // Windows PowerShell takes a bare word for a command, and PowerShell 7 for a file.
    if (!/^[-/]/.test(arg)) return program === 'powershell' ? args.slice(at).join(' ') : undefined;
  }
  return undefined;
}
