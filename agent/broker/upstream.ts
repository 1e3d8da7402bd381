import {
  Agent as Pool,
  type ClientRequestArgs,
  type IncomingMessage,
  type OutgoingHttpHeaders,
  request,
} from 'node:http';
import type { Socket } from 'node:net';
import { type Duplex, Readable } from 'node:stream';
import type { SecureContext } from 'node:tls';
import { CwError } from '../../src/diagnostics/error';
import { pinStamp } from '../../src/harden/pin';
import { dial, proxyHeaders, speaksToProxy, trustFor, tunnel } from './dial';
import type { Route } from './route';

/** Servers close idle connections when they please. This only bounds how long a silently dropped one is believed. */
const IDLE_MS = 4 * 60_000;
const SPARE_MS = 10_000;
const KEEP_ALIVE_PROBE_MS = 20_000;
const MAX_POOLS = 64;

export interface Outgoing {
  origin: URL;
  route: Route;
  method: string;
  path: string;
  headers: OutgoingHttpHeaders;
  body: Buffer | AsyncIterable<Buffer>;
  /** It changes nothing, so it may be sent again when a kept connection turns out to be closed. */
  repeatable: boolean;
  signal: AbortSignal;
  /** In the place of the connections that all runs share. */
  pool?: OriginPool;
}

/** Warm connections to one origin by one route. */
export class OriginPool extends Pool {
  private spare: Promise<Socket> | undefined;

  constructor(private readonly connect: () => Promise<Socket>) {
    super({ keepAlive: true, keepAliveMsecs: KEEP_ALIVE_PROBE_MS, timeout: IDLE_MS, maxFreeSockets: 8 });
  }

  /** Connects while the tool is still starting. */
  warmUp(): void {
    if (this.spare || Object.keys(this.freeSockets).length > 0) return;
    const spare = (this.spare = this.connect());
    const drop = (socket?: Socket): void => {
      if (this.spare !== spare) return;
      this.spare = undefined;
      socket?.destroy();
    };
    spare.then(
      (socket) =>
        setTimeout(
          drop,
          SPARE_MS,
          socket.once('end', () => drop(socket)),
        ).unref(),
      () => drop(),
    );
  }

  override createConnection(_: ClientRequestArgs, done?: (error: Error | null, socket: Duplex) => void): undefined {
    const connecting = this.spare?.then((socket) => (socket.destroyed ? this.connect() : socket)) ?? this.connect();
    this.spare = undefined;
    connecting.then(
      (socket) => done?.(null, socket.setTimeout(IDLE_MS)),
      (error: Error) => done?.(error, undefined as never),
    );
  }
}

export class Upstream {
  private readonly pools = new Map<string, OriginPool>();
  private trust: { key: string; context: SecureContext } | undefined;

  warmUp(origin: URL, route: Route): void {
    this.poolFor(origin, route).warmUp();
  }

  tunnel(url: URL, route: Route): Promise<Socket> {
    return tunnel(url, route, () => this.trustFor(route));
  }

  send(outgoing: Outgoing): Promise<IncomingMessage> {
    return this.sendOnce(outgoing, true);
  }

  private sendOnce(outgoing: Outgoing, isFirst: boolean): Promise<IncomingMessage> {
    const { origin, route, method, body, signal } = outgoing;
    const viaProxy = speaksToProxy(origin, route);
    const path = viaProxy ? origin.origin + outgoing.path : outgoing.path;
    const headers = { ...outgoing.headers, host: origin.host, ...(viaProxy && proxyHeaders(route)) };
    return new Promise((resolve, reject) => {
      let stage: 'connecting' | 'sent' | 'answered' = 'connecting';
      const sent = request({ agent: outgoing.pool ?? this.poolFor(origin, route), method, path, headers, signal });
      sent.once('socket', () => (stage = 'sent'));
      sent.once('response', (response) => ((stage = 'answered'), resolve(response)));
      // Only a request that asked for it has a caller who takes the socket.
      if (outgoing.headers.upgrade) {
        sent.once(
          'upgrade',
          (response, socket, head) => ((stage = 'answered'), socket.unshift(head), resolve(response)),
        );
      }
      sent.on('error', (error) => {
        if (stage === 'answered') return;
        // The first connection may have been opened ahead of time, and so be as stale as a kept one.
        const mayBeStale = stage === 'sent' && (isFirst || sent.reusedSocket) && !signal.aborted;
        if (mayBeStale && outgoing.repeatable && Buffer.isBuffer(body)) resolve(this.sendOnce(outgoing, false));
        else reject(error instanceof CwError ? error : failure(outgoing, stage, error));
      });
      if (Buffer.isBuffer(body)) sent.end(body);
      else
        Readable.from(body, { objectMode: false })
          .on('error', (error) => sent.destroy(error))
          .pipe(sent);
    });
  }

  private poolFor(origin: URL, route: Route): OriginPool {
    const key = JSON.stringify([origin.origin, route]);
    let pool = this.pools.get(key);
    if (!pool) {
      if (this.pools.size >= MAX_POOLS) this.pools.delete(this.pools.keys().next().value ?? '');
      this.pools.set(key, (pool = new OriginPool(() => dial(origin, route, () => this.trustFor(route)))));
    }
    return pool;
  }

  /** Reading the authorities takes longer than a handshake, so the last set is kept until one of its files changes. */
  private trustFor(route: Route): SecureContext {
    const files = [...route.authorities, route.clientCertificate ?? [], route.clientKey ?? []].flat();
    const key = JSON.stringify(files.map((file) => [file, pinStamp(file)]));
    if (this.trust?.key !== key) this.trust = { key, context: trustFor(route) };
    return this.trust.context;
  }
}

export function unreachable({ host }: URL, error: NodeJS.ErrnoException): CwError {
  if (error instanceof CwError) return error;
  return new CwError('CW_UPSTREAM', `${host} cannot be reached (${error.message || error.code}), so nothing was sent`);
}

function failure(
  { origin, repeatable }: Outgoing,
  stage: 'connecting' | 'sent',
  error: NodeJS.ErrnoException,
): CwError {
  if (stage === 'connecting') return unreachable(origin, error);
  const cause = error.message || error.code;
  const outcome = repeatable ? '' : '. The change may or may not have been made, and it was not sent again';
  return new CwError('CW_UPSTREAM', `${origin.host} closed the connection without an answer (${cause})${outcome}`);
}
