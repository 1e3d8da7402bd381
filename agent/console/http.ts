import { readFile } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { extname, join } from 'node:path';
import { attempt, CwError, toCwError } from '../../src/diagnostics/error';
import { errorFrame } from '../../src/protocol/error-frame';
import { silentCall, whenClosed } from '../call';
import type { Console } from './console';
import { streamState } from './feed';
import { answerPage } from './page-methods';

const MAX_BODY_BYTES = 1024 * 1024;
const TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.woff2': 'font/woff2',
};
const HEADERS = new Map(
  Object.entries({
    'Content-Security-Policy':
      "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self'; connect-src 'self'; " +
      "worker-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    'X-Frame-Options': 'DENY',
    'X-Content-Type-Options': 'nosniff',
    'Cross-Origin-Opener-Policy': 'same-origin',
    'Cross-Origin-Resource-Policy': 'same-origin',
    'Referrer-Policy': 'same-origin',
    'Cache-Control': 'no-store',
  }),
);
const STATUS: Partial<Record<CwError['code'], number>> = { CW_LINK: 401, CW_LIMIT: 413, CW_PROTOCOL: 400 };

function sendJson(response: ServerResponse, status: number, value: unknown): void {
  response.writeHead(status, { 'Content-Type': 'application/json' }).end(JSON.stringify(value));
}

/** Any site can make a browser send a request here, and one that controls its own DNS could read the answer. */
function assertOwnOrigin({ origin }: Console, { headers, method }: IncomingMessage): void {
  const isOwn = `http://${headers.host}` === origin && (headers.origin ?? (method === 'GET' && origin)) === origin;
  if (!isOwn) throw new CwError('CW_POLICY', 'this request comes from another site', 'Run `cw vault`.');
}

async function readBody(request: IncomingMessage): Promise<Record<string, unknown>> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    bytes = Buffer.concat([bytes, chunk as Buffer]);
    if (bytes.length > MAX_BODY_BYTES) throw new CwError('CW_LIMIT', 'a request may hold 1 MB', 'Send less at once.');
  }
  const body: unknown = attempt(() => JSON.parse(bytes.toString()));
  if (typeof body === 'object' && body !== null) return body as Record<string, unknown>;
  throw new CwError('CW_PROTOCOL', 'the request is not a JSON object', 'Reload the page.');
}

/** The page's own files, which hold no data. */
async function sendFile({ url = '' }: IncomingMessage, response: ServerResponse): Promise<void> {
  const name = url === '/' ? 'page.html' : /^\/(page(-[\w-]+)?\.(js|css|svg|woff2))$/.exec(url)?.[1];
  const content = name && (await readFile(join(import.meta.dirname, name)).catch(() => undefined));
  if (content) response.writeHead(200, { 'Content-Type': TYPES[extname(name)] }).end(content);
  else response.writeHead(404).end();
}

async function openSession(server: Console, request: IncomingMessage): Promise<unknown> {
  const token = String((await readBody(request)).link);
  const place = server.sessions.placeOfLink(token);
  if (!place) throw new CwError('CW_LINK', 'this link has been used, or has expired');
  server.visitors.admit(request.socket, place);
  server.keep();
  return server.sessions.redeem(token, place);
}

async function serveSession(server: Console, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { agent, sessions } = server;
  if (!sessions.areKnown) await agent.openVault({});
  const session = sessions.find(request.headers.authorization?.replace(/^Bearer /, '') ?? '');
  if (session || !sessions.areKnown) server.keep();
  if (!session)
    throw (!sessions.areKnown && agent.store.obstacle) || new CwError('CW_LINK', 'this page has no session');
  const closed = whenClosed(response);
  const caller = server.visitors.admit(request.socket, session);
  const call = silentCall({ agent, caller, cwd: session.cwd, env: session.env, closed });
  if (request.url === '/api/events') {
    server.hold(closed);
    return streamState(call, session.proof, response);
  }
  const { method, params } = await readBody(request);
  agent.callsInFlight++;
  try {
    sendJson(response, 200, { result: await answerPage(call, String(method), params ?? {}, server.jobs) });
  } catch (error) {
    if (toCwError(error).code === 'CW_INTERNAL') console.error(new Date(), error);
    // The request got in, and the method said no.
    sendJson(response, 200, errorFrame(error));
  } finally {
    agent.callsInFlight--;
  }
}

export async function respond(server: Console, request: IncomingMessage, response: ServerResponse): Promise<void> {
  response.setHeaders(HEADERS);
  try {
    assertOwnOrigin(server, request);
    if (request.method !== 'POST') await sendFile(request, response);
    else if (request.url === '/api/session') sendJson(response, 200, { result: await openSession(server, request) });
    else await serveSession(server, request, response);
  } catch (error) {
    if (response.headersSent) response.destroy();
    else sendJson(response, STATUS[toCwError(error).code] ?? 403, errorFrame(error));
  }
}
