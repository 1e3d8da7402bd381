import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { Transform } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import { MIN_SECRET_LENGTH } from '../../src/audit/redact';
import { attempt, CwError } from '../../src/diagnostics/error';
import { type Credential, expired } from './credentials';
import { type Exchange, oneLine } from './exchange';
import { Masker, type Replacement } from './mask';
import { PacketMasker } from './packet-mask';

const HOP_BY_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect)$/;
const DECODERS: Record<string, () => Transform> = {
  gzip: createUnzip,
  deflate: createUnzip,
  br: createBrotliDecompress,
};
const MAX_ERROR_BYTES = 64 * 1024;

/** Among what goes is gh's `Connection: close`, which would end the warm connection. */
export function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));
}

/** Passes the server's answer to the tool, with any echo of the credential masked. Redirects are the tool's to follow. */
export async function reply(
  exchange: Exchange,
  answer: IncomingMessage,
  credential?: Credential,
  onBody?: (body: Buffer) => void,
): Promise<void> {
  const { response, incoming, run, channel, path } = exchange;
  const status = answer.statusCode ?? 502;
  const headers = endToEnd(answer.headers);
  if (headers.location) run.seen.add(attempt(() => new URL(headers.location ?? '').origin) ?? '');
  const disguises = credential && credential.secret.length >= MIN_SECRET_LENGTH ? credential.disguises : [];
  const disguise = (text: string): string =>
    disguises.reduce((rest, [real, shown]) => rest.replaceAll(real, shown), text);
  for (const [name, value = ''] of Object.entries(headers)) {
    headers[name] = Array.isArray(value) ? value.map(disguise) : disguise(value);
  }

  const type = headers['content-type'] ?? '';
  // LFS objects and the files of git's dumb protocol are checked against their hashes, and hold only what was committed.
  const isRepositoryData =
    channel === 'git' && status < 300 && path.includes('/objects/') && /octet-stream|x-git-(packed|loose)/.test(type);
  const hasBody = incoming.method !== 'HEAD' && status !== 204 && status !== 304 && headers['content-length'] !== '0';
  const filters = credential && hasBody && !isRepositoryData ? maskingFilters(answer, headers, disguises) : [];

  if (status === 401 && channel === 'gh' && credential?.login && !run.request.administrative) {
    const message = `${await messageOf(answer, filters)}. ${oneLine(expired(credential.login))}`;
    delete headers['content-length'];
    response.writeHead(status, { ...headers, 'content-type': 'application/json; charset=utf-8' });
    return void response.end(JSON.stringify({ message }));
  }
  response.writeHead(status, disguise(answer.statusMessage ?? ''), headers);
  await pipeline([answer, ...filters, ...(onBody ? [whole(onBody)] : []), response]);
}

function filterOf(filter: Pick<PacketMasker, 'write' | 'end'>): Transform {
  return new Transform({
    transform: (chunk: Buffer, _encoding, next) => next(null, filter.write(chunk)),
    flush: (next) => next(null, filter.end()),
  });
}

/** The tool may act on a body at once, so it gets none of it before `onBody` has. */
function whole(onBody: (body: Buffer) => void): Transform {
  const chunks: Buffer[] = [];
  return filterOf({
    write: (chunk) => (chunks.push(chunk), Buffer.alloc(0)),
    end() {
      const body = Buffer.concat(chunks);
      onBody(body);
      return body;
    },
  });
}

function maskingFilters(
  answer: IncomingMessage,
  headers: IncomingHttpHeaders,
  disguises: Credential['disguises'],
): Transform[] {
  const encoding = headers['content-encoding']?.toLowerCase().replace(/^identity$/, '');
  const decoder = encoding ? DECODERS[encoding]?.() : undefined;
  if (encoding && !decoder) {
    answer.destroy();
    throw new CwError('CW_UPSTREAM', `the server answered in the encoding ${encoding}, which cannot be checked`);
  }
  delete headers['content-encoding'];
  delete headers['content-length'];
  const type = headers['content-type'] ?? '';
  const replacements = disguises.map(([real, shown]): Replacement => [Buffer.from(real), Buffer.from(shown)]);
  const masker = type.startsWith('application/x-git-')
    ? new PacketMasker(
        replacements.map(([real]) => real),
        type.includes('upload-pack-result'),
      )
    : new Masker(replacements);
  return [decoder ?? [], filterOf(masker)].flat();
}

async function messageOf(answer: IncomingMessage, filters: Transform[]): Promise<string> {
  let text = '';
  const last = filters.at(-1) ?? answer;
  last.on('data', (chunk: Buffer) => (text = (text + chunk.toString()).slice(0, MAX_ERROR_BYTES)));
  await pipeline([answer, ...filters]);
  return attempt(() => (JSON.parse(text) as { message?: string }).message) ?? 'Unauthorized';
}
