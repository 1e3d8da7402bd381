import { attempt, CwError, toCwError } from '../diagnostics/error';
import type { Explanation } from '../protocol/api';

export type Explainer = (commands: string[][]) => Promise<Explanation[]>;
export interface LineError {
  line: number;
  error: { code: string; message: string; fix: string };
}

interface Line {
  number: number;
  text: string;
}

const MAX_LINE_LENGTH = 1024 * 1024;
const BATCH_LINES = 200;
/** Errors that one command can cause. Any other is the agent's, and ends the stream. */
const LINE_FAULTS = ['CW_USAGE', 'CW_NO_TOOL', 'CW_LIMIT'];

/** The lines that are not blank, as soon as they arrive. Of an overlong one, only enough is kept to refuse it. */
async function* batches(input: AsyncIterable<Uint8Array>): AsyncGenerator<Line[]> {
  const decoder = new TextDecoder();
  let rest = '';
  let number = 0;
  const numbered = (texts: string[]): Line[] =>
    texts.map((text) => ({ number: ++number, text })).filter(({ text }) => text.trim() !== '');
  for await (const chunk of input) {
    const texts = (rest + decoder.decode(chunk, { stream: true })).split('\n');
    rest = (texts.pop() ?? '').slice(0, MAX_LINE_LENGTH + 1);
    const lines = numbered(texts);
    while (lines.length > 0) yield lines.splice(0, BATCH_LINES);
  }
  yield numbered([rest + decoder.decode()]);
}

function parseCommand(text: string): string[] {
  if (text.length > MAX_LINE_LENGTH) throw new CwError('CW_LIMIT', 'the line is longer than 1 MiB');
  const words: unknown = attempt(() => JSON.parse(text.trim()));
  if (Array.isArray(words) && words.length > 0 && words.every((word) => typeof word === 'string')) return words;
  throw new CwError('CW_USAGE', 'the line is not a JSON array of strings', 'Write one command a line: ["git","push"]');
}

/** Asks for all at once. When a line is at fault, halving finds it and the others still get their answers. */
async function explainBatch(lines: Line[], explain: Explainer): Promise<(Explanation | LineError)[]> {
  const [first] = lines;
  if (!first) return [];
  try {
    return await explain(lines.map(({ text }) => parseCommand(text)));
  } catch (error) {
    const { code, message, fix } = toCwError(error);
    if (!LINE_FAULTS.includes(code)) throw error;
    if (lines.length === 1) return [{ line: first.number, error: { code, message, fix } }];
    const half = Math.floor(lines.length / 2);
    return [
      ...(await explainBatch(lines.slice(0, half), explain)),
      ...(await explainBatch(lines.slice(half), explain)),
    ];
  }
}

/** One answer for each line that is not blank, in order. After the last, it throws if any line was bad. */
export async function* explainLines(
  input: AsyncIterable<Uint8Array>,
  explain: Explainer,
): AsyncGenerator<Explanation | LineError> {
  let firstBad: LineError | undefined;
  for await (const lines of batches(input)) {
    for (const answer of await explainBatch(lines, explain)) {
      if ('error' in answer) firstBad ??= answer;
      yield answer;
    }
  }
  if (firstBad) throw new CwError('CW_USAGE', `line ${firstBad.line}: ${firstBad.error.message}`, firstBad.error.fix);
}
