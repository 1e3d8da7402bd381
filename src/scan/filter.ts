import { CwError } from '../diagnostics/error';
import { applyEdits, decode, MAX_FILE_BYTES, type TextFile } from '../env/text-file';
import type { Api } from '../protocol/api';
import { referenceTo } from '../secrets/reference';
import { findSecrets } from './find-secrets';

export interface Filtered extends TextFile {
  secrets: { name: string; what: string }[];
}

async function readAll(input: AsyncIterable<Buffer>): Promise<TextFile> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of input) {
    size += chunk.length;
    if (size > MAX_FILE_BYTES)
      throw new CwError('CW_LIMIT', 'standard input holds more than 16 MiB', 'Send it in parts.');
    chunks.push(chunk);
  }
  return decode(Buffer.concat(chunks));
}

/** The text with a reference in the place of each secret. `keep` saves them, and is not called for a text with none. */
export async function toReferences(
  input: AsyncIterable<Buffer>,
  keep: (params: Api['env.keep']['params']) => Promise<Api['env.keep']['result']>,
): Promise<Filtered> {
  const { text, encoding } = await readAll(input);
  const found = findSecrets(text, { eager: true });
  if (found.length === 0) return { text, encoding, secrets: [] };
  const distinct = [...new Map([...found].reverse().map((secret) => [secret.value, secret])).values()].sort(
    (a, b) => a.start - b.start,
  );
  // A key that stands on one line of JSON has its line breaks escaped.
  const secrets = distinct.map(({ name, value, what }) => ({
    name,
    value: what === 'private key' ? value.replaceAll('\\n', '\n') : value,
  }));
  const { names } = await keep({ secrets });
  const nameOf = new Map(distinct.map(({ value }, index) => [value, names[index] ?? '']));
  const edits = found.map(({ value, start, end }) => ({ start, end, text: referenceTo(nameOf.get(value) ?? '') }));
  return {
    text: applyEdits(text, edits),
    encoding,
    secrets: distinct.map(({ value, what }) => ({ name: nameOf.get(value) ?? '', what })),
  };
}
