import { CwError } from '../diagnostics/error';
import { parse } from './dotenv';
import { positionsIn, type TextFile } from './text-file';

/** One value that a file gives to a variable. `start` and `end` enclose its spelling, quotes included. */
export interface Assignment {
  key: string;
  value: string;
  start: number;
  end: number;
}

export interface EnvFile {
  assignments: Assignment[];
  /** What dotenv would skip or misread without a word. */
  problems: { start: number; what: string }[];
}

/** Room for the largest secret with every character escaped. Far past it, dotenv overflows the stack. */
const MAX_STATEMENT = 2_200_000;
const BLANK = /\s+|#.*/y;
const REST_OF_LINE = /.*/y;
/** dotenv's grammar. dotenv gives no positions, so this finds each statement and dotenv then reads it. */
const STATEMENT =
  /(?:export\s+)?([\w.-]+)(?:\s*=\s*?|:(?:\r\n|\s)+?)(\s*'[^']*(?:(?<=\\)'[^']*)*'|\s*"[^"]*(?:(?<=\\)"[^"]*)*"|\s*`[^`]*(?:(?<=\\)`[^`]*)*`|[^#\r\n]+)?\s*(?:#.*)?$/dmy;

function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

export function parseEnvFile(text: string): EnvFile {
  const file: EnvFile = { assignments: [], problems: [] };
  for (let index = 0; index < text.length;) {
    const blank = matchAt(BLANK, text, index);
    const statement = blank ? null : matchAt(STATEMENT, text, index);
    if (statement && statement[0].length > MAX_STATEMENT) {
      file.problems.push({ start: index, what: 'this is too long: a value may have 1 MiB' });
    } else if (statement) {
      const [whole, key = '', spelling = ''] = statement;
      const start = (statement.indices?.[2]?.[1] ?? index) - spelling.trimStart().length;
      const value = Object.values(parse(whole))[0] ?? '';
      file.assignments.push({ key, value, start, end: start + spelling.trim().length });
      if (/^(["'`])(?![^]*\1)/.test(spelling.trim()))
        file.problems.push({ start, what: `the quote that opens the value of ${key} is not closed` });
    } else if (!blank) file.problems.push({ start: index, what: 'this is not NAME=value, a comment or a blank line' });
    index += (blank ?? statement ?? matchAt(REST_OF_LINE, text, index))?.[0].length ?? 1;
  }
  return file;
}

/** Refuses a malformed file by its line. The line's text may be a secret, so it is never shown. */
export function checkedAssignments(path: string, { text, encoding }: TextFile): Assignment[] {
  if (encoding === 'utf16le' || text.includes('\0'))
    throw new CwError('CW_CONFIG', `${path} is not UTF-8 text, so dotenv cannot read it`, 'Save it as UTF-8.');
  const { assignments, problems } = parseEnvFile(text);
  const [problem] = problems;
  if (problem)
    throw new CwError('CW_CONFIG', `${path}, line ${positionsIn(text)(problem.start).line}: ${problem.what}`);
  return assignments;
}
