import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';

export interface ReceivedRequest {
  method: string;
  /** As in the Host header, so with the port unless it is the default. */
  host: string;
  /** Without the query. */
  path: string;
  query: URLSearchParams;
  /** The path as github.com's API spells it, whichever kind of host got it. Null outside the API. */
  apiPath: string | null;
  headers: IncomingHttpHeaders;
  /** The token or password in the Authorization header. */
  credential: string | null;
  /** The GraphQL operation's name, or git's service. */
  operation: string | null;
  bytes: Buffer;
  body: string;
}

export type Reply =
  | { status?: number; headers?: Record<string, string>; json?: unknown; body?: string | Buffer }
  | ((response: ServerResponse) => void);

/** Answers a request, or leaves it to the next route with `undefined`. */
export type Route = (request: ReceivedRequest) => Reply | undefined | Promise<Reply | undefined>;

export const NOT_FOUND: Reply = { status: 404, json: { message: 'Not Found' } };

function credentialOf(authorization: string | undefined): string | null {
  const [scheme, value] = authorization?.split(' ') ?? [];
  if (value === undefined) return null;
  if (scheme?.toLowerCase() !== 'basic') return value;
  const [user = '', ...rest] = Buffer.from(value, 'base64').toString().split(':');
  const password = rest.join(':');
  return password === '' || password === 'x-oauth-basic' ? user : password;
}

function apiPathOf(host: string, path: string): string | null {
  if (/^(api|uploads)\./.test(host)) return path;
  return path.startsWith('/api/') ? path.replace(/^\/api(\/v3|\/uploads)?/, '') || '/' : null;
}

export async function receive(message: IncomingMessage): Promise<ReceivedRequest> {
  const host = message.headers.host ?? '';
  const { pathname: path, searchParams: query } = new URL(message.url ?? '/', `http://${host}`);
  const bytes = await buffer(message);
  const body = bytes.toString();
  const apiPath = apiPathOf(host, path);
  const operation =
    apiPath === '/graphql'
      ? /(?:\b|\\[nt])(?:query|mutation) (\w+)/.exec(body)?.[1]
      : (query.get('service') ?? /\/(git-\w+-pack)$/.exec(path)?.[1]);
  return {
    method: message.method ?? '',
    host,
    path,
    query,
    apiPath,
    headers: message.headers,
    credential: credentialOf(message.headers.authorization),
    operation: operation ?? null,
    bytes,
    body,
  };
}

export function respond(response: ServerResponse, reply: Reply): void {
  if (typeof reply === 'function') return reply(response);
  response.statusCode = reply.status ?? 200;
  if (reply.json !== undefined) response.setHeader('content-type', 'application/json; charset=utf-8');
  for (const [name, value] of Object.entries(reply.headers ?? {})) response.setHeader(name, value);
  response.end(reply.json === undefined ? reply.body : JSON.stringify(reply.json));
}
