import type { IncomingMessage } from 'node:http';
import type { Transform } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { attempt } from '../../src/diagnostics/error';
import { MIN_SECRET_LENGTH } from '../../src/secrets/finder';
import { type Credential, expired } from './credentials';
import { disguise, disguisedHeaders, filterOf, hasBody, maskingFilters, replacementsOf } from './echoes';
import { type Exchange, oneLine } from './exchange';

const MAX_ERROR_BYTES = 64 * 1024;

/** Passes the server's answer to the tool, with any echo of the credential masked. Redirects are the tool's to follow. */
export async function reply(
  exchange: Exchange,
  answer: IncomingMessage,
  credential?: Credential,
  onBody?: (body: Buffer) => void,
): Promise<void> {
  const { response, incoming, run, channel, path } = exchange;
  const status = answer.statusCode ?? 502;
  const disguises = credential && credential.secret.length >= MIN_SECRET_LENGTH ? credential.disguises : [];
  const headers = disguisedHeaders(answer, disguises);
  if (headers.location) run.seen.add(attempt(() => new URL(headers.location ?? '').origin) ?? '');

  const type = headers['content-type'] ?? '';
  // LFS objects and the files of git's dumb protocol are checked against their hashes, and hold only what was committed.
  const isRepositoryData =
    channel === 'git' && status < 300 && path.includes('/objects/') && /octet-stream|x-git-(packed|loose)/.test(type);
  const isMasked = credential && hasBody(incoming, answer) && !isRepositoryData;
  const filters = isMasked ? maskingFilters(answer, headers, replacementsOf(disguises)) : [];

  if (status === 401 && channel === 'gh' && credential?.login && !run.request.administrative) {
    const message = `${await messageOf(answer, filters)}. ${oneLine(expired(credential.login))}`;
    delete headers['content-length'];
    response.writeHead(status, { ...headers, 'content-type': 'application/json; charset=utf-8' });
    return void response.end(JSON.stringify({ message }));
  }
  response.writeHead(status, disguise(answer.statusMessage ?? '', disguises), headers);
  await pipeline([answer, ...filters, ...(onBody ? [whole(onBody)] : []), response]);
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

async function messageOf(answer: IncomingMessage, filters: Transform[]): Promise<string> {
  let text = '';
  const last = filters.at(-1) ?? answer;
  last.on('data', (chunk: Buffer) => (text = (text + chunk.toString()).slice(0, MAX_ERROR_BYTES)));
  await pipeline([answer, ...filters]);
  return attempt(() => (JSON.parse(text) as { message?: string }).message) ?? 'Unauthorized';
}
