import { createServer, type IncomingMessage, type Server, type ServerOptions, type ServerResponse } from 'node:http';
import type { Code } from '../../src/diagnostics/codes';
import { CwError, toCwError } from '../../src/diagnostics/error';
import { printable } from '../../src/diagnostics/printable';
import { packet } from '../../src/git/pkt-line';
import type { Agent } from '../agent';
import type { Run } from '../runs/runs';

/** One request of a sealed run. */
export interface Exchange {
  agent: Agent;
  run: Run;
  /** `relay` is traffic of the run that is none of the broker's business. */
  channel: 'gh' | 'git' | 'relay';
  /** The process that sent it. */
  pid: number;
  origin: URL;
  /** Path and query. */
  path: string;
  incoming: IncomingMessage;
  response: ServerResponse;
}

export const ESTABLISHED = 'HTTP/1.1 200 Connection established\r\n\r\n';
const STATUS: Partial<Record<Code, number>> = { CW_UPSTREAM: 502, CW_CERTIFICATE: 502, CW_LIMIT: 413 };

export const statusOf = ({ code }: CwError): number => STATUS[code] ?? 403;

export function runEnded(): CwError {
  return new CwError('CW_RUN_ENDED', "this placeholder's run has ended, or this process is not part of it");
}

/** An HTTP server that is handed its connections. What `handle` throws becomes the reply. */
export function httpServer(
  handle: (incoming: IncomingMessage, response: ServerResponse) => Promise<void>,
  options?: ServerOptions,
): Server {
  return createServer({ requestTimeout: 0, keepAliveTimeout: 0, ...options }, (incoming, response) => {
    handle(incoming, response).catch((error: unknown) => refuse(incoming, response, toCwError(error)));
  });
}

/** On one line, since gh and git-lfs show a message inside one of their own. */
export function oneLine(error: CwError): string {
  return printable(`CmdWarden: ${error.code}: ${error.message}. ${error.fix}`);
}

/** In the form that the tool shows: plain text for a browser and at first for git, then a packet, or a `message`. */
export function refuse(incoming: IncomingMessage, response: ServerResponse, error: CwError): void {
  if (response.headersSent || incoming.socket.destroyed) return void response.destroy();
  if (error.code === 'CW_INTERNAL') console.error(new Date(), error);
  incoming.resume();
  if (incoming.headers['content-type'] === 'application/x-git-upload-pack-request') {
    response.writeHead(200, { 'content-type': 'application/x-git-upload-pack-result' });
    return void response.end(packet(`ERR ${oneLine(error)}`));
  }
  const isText = /\/info\/refs(\?|$)/.test(incoming.url ?? '') || incoming.headers.accept?.startsWith('text/html');
  response.writeHead(statusOf(error), {
    'content-type': `${isText ? 'text/plain' : 'application/json'}; charset=utf-8`,
    'x-content-type-options': 'nosniff',
    'x-cmdwarden-code': error.code,
  });
  response.end(isText ? error.text : `${JSON.stringify({ message: oneLine(error) })}\n`);
}
