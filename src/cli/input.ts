import { attempt, CwError } from '../diagnostics/error';

const MAX_SECRET_BYTES = 64 * 1024;

export function hasTerminal(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY;
}

/** The text of a piped secret, without the byte order mark and the one line ending that editors and `echo` add. */
export async function readSecret(
  input: AsyncIterable<Buffer>,
  { maxBytes = MAX_SECRET_BYTES, exact = false } = {},
): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of input) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length > maxBytes) {
      throw new CwError('CW_LIMIT', `standard input holds more than ${maxBytes >> 10} KiB`);
    }
  }
  const whole = attempt(() => new TextDecoder('utf-8', { fatal: true, ignoreBOM: exact }).decode(bytes));
  const text = exact ? whole : whole?.replace(/\r?\n$/, '');
  if (text) return text;
  const problem = text === undefined ? 'is not UTF-8 text' : 'is empty';
  throw new CwError('CW_USAGE', `standard input ${problem}`, 'Send the secret on standard input, as UTF-8.');
}

export async function promptSecret(message: string): Promise<string> {
  const { askHidden } = await import('../ui/hidden-prompt');
  return askHidden(message);
}

/** For `--stdin`. A terminal would echo what is typed, so there it prompts. */
export function secretFromStdin(message: string): Promise<string> {
  return process.stdin.isTTY ? promptSecret(message) : readSecret(process.stdin);
}

/** No, where there is no terminal to ask on. */
export async function confirm(question: string): Promise<boolean> {
  if (!hasTerminal()) return false;
  const lines = (await import('node:readline/promises')).createInterface(process.stdin, process.stderr);
  const answer = await lines.question(`${question} [y/N] `).catch(() => '');
  lines.close();
  return /^y(es)?$/i.test(answer.trim());
}
