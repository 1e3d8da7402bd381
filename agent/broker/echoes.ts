import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { Transform } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import { CwError } from '../../src/diagnostics/error';
import { endToEnd } from './headers';
import { Masker, type Replacement } from './mask';
import { PacketMasker } from './packet-mask';

/** Each form of a value that an answer might echo, with what the client may see in its place. */
export type Disguises = [real: string, shown: string][];

const DECODERS: Record<string, () => Transform> = {
  gzip: createUnzip,
  deflate: createUnzip,
  br: createBrotliDecompress,
};

export function disguise(text: string, disguises: Disguises): string {
  return disguises.reduce((rest, [real, shown]) => (rest.includes(real) ? rest.replaceAll(real, shown) : rest), text);
}

export function disguisedHeaders(answer: IncomingMessage, disguises: Disguises): IncomingHttpHeaders {
  const headers = endToEnd(answer.headers);
  for (const [name, value = ''] of Object.entries(headers)) {
    headers[name] = Array.isArray(value) ? value.map((each) => disguise(each, disguises)) : disguise(value, disguises);
  }
  return headers;
}

export function hasBody({ method }: IncomingMessage, { statusCode, headers }: IncomingMessage): boolean {
  return method !== 'HEAD' && statusCode !== 204 && statusCode !== 304 && headers['content-length'] !== '0';
}

export function replacementsOf(disguises: Disguises): Replacement[] {
  return disguises.map(([real, shown]) => [Buffer.from(real), Buffer.from(shown)]);
}

export function filterOf(filter: Pick<PacketMasker, 'write' | 'end'>): Transform {
  return new Transform({
    transform(chunk: Buffer, _encoding, next) {
      let shown: Buffer;
      try {
        shown = filter.write(chunk);
      } catch (error) {
        return next(error as Error);
      }
      next(null, shown);
    },
    flush: (next) => next(null, filter.end()),
  });
}

/** What an answer's body passes through to be masked. Takes from `headers` what is then no longer true. */
export function maskingFilters(
  answer: IncomingMessage,
  headers: IncomingHttpHeaders,
  replacements: Replacement[],
): Transform[] {
  const encoding = headers['content-encoding']?.toLowerCase().replace(/^identity$/, '');
  const decoder = encoding && Object.hasOwn(DECODERS, encoding) ? DECODERS[encoding]?.() : undefined;
  if (encoding && !decoder) {
    answer.destroy();
    throw new CwError('CW_UPSTREAM', `the server answered in the encoding ${encoding}, which cannot be checked`);
  }
  delete headers['content-encoding'];
  delete headers['content-length'];
  return [decoder ?? [], filterOf(maskerFor(headers, replacements))].flat();
}

export function maskerFor(headers: IncomingHttpHeaders, replacements: Replacement[]): Masker | PacketMasker {
  const type = headers['content-type'] ?? '';
  if (!type.startsWith('application/x-git-')) return new Masker(replacements);
  const values = replacements.map(([real]) => real);
  return new PacketMasker(values, type.includes('upload-pack-result'));
}
