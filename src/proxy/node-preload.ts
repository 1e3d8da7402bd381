import type { Agent, ClientRequestArgs } from 'node:http';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { thisBuildId } from '../cli/build';
import { readText, writeDurably } from '../home/files';

type Connected = (error: Error | null, socket?: Socket) => void;
type Dispatcher = new (options: object) => object;

/** Runs as text at the start of each Node process, so it must stand alone. */
function useProxy(load: NodeJS.Require): void {
  if (!process.env.CW_PROXY || process.allowedNodeEnvironmentFlags.has('--use-env-proxy')) return;
  const proxy = new URL(process.env.CW_PROXY);
  const http = load('node:http') as typeof import('node:http');

  function connect(to: ClientRequestArgs, isSecure: boolean, done: Connected): void {
    const host = (to.host ?? 'localhost').replace(/^\[|\]$/g, '');
    const path = `${host.includes(':') ? `[${host}]` : host}:${to.port || (isSecure ? 443 : 80)}`;
    const asked = http.request(proxy, { method: 'CONNECT', path, agent: new http.Agent() }).on('error', done);
    asked.end().on('connect', ({ statusCode, statusMessage }, socket) => {
      if (statusCode !== 200) return (socket.destroy(), done(new Error(statusMessage)));
      if (!isSecure) return done(null, socket);
      const servername = /^[\d.]+$|:/.test(host) ? undefined : host;
      const secure = (load('node:tls') as typeof import('node:tls')).connect({
        ...(to as object),
        host,
        servername,
        socket,
      });
      secure.once('error', done).once('secureConnect', () => done(null, secure.off('error', done)));
    });
  }

  for (const { globalAgent } of [http, load('node:https') as { globalAgent: Agent }]) {
    const direct = globalAgent.createConnection.bind(globalAgent);
    // A library that reads the proxy variables itself, as axios does, is on its way to the proxy already.
    globalAgent.createConnection = (to, done) =>
      to.socketPath || `${to.host}:${to.port}` === proxy.host
        ? direct(to, done)
        : void connect(to, globalAgent !== http.globalAgent, done as Connected);
  }

  const plainFetch = globalThis.fetch as typeof fetch | undefined;
  if (!plainFetch) return;
  const shared = globalThis as unknown as Record<symbol, object>;
  let dispatcher: object | undefined;
  globalThis.fetch = (input, init) => {
    // Making a Response loads undici, whose classes Node does not export.
    const Usual = (new Response(), shared[Symbol.for('undici.globalDispatcher.1')]?.constructor) as Dispatcher;
    // A program that has set a proxy or a mock of its own keeps it.
    if (Usual.name !== 'Agent') return plainFetch(input, init);
    dispatcher ??= new Usual({
      connect: ({ hostname, port, protocol }: URL, done: Connected) =>
        connect({ host: hostname, port }, protocol === 'https:', done),
    });
    return plainFetch(input, { dispatcher, ...init } as RequestInit);
  };
}

const preloadIn = (folder: string): string => join(folder, 'node.cjs');

export const preloadOption = (folder: string): string => `--require ${JSON.stringify(preloadIn(folder))}`;

/** NODE_OPTIONS for a Node that ignores proxy variables, as those before 22.21 do. Writes the file that it names. */
export function nodeOptionsWithPreload(folder: string, options = ''): string {
  const file = preloadIn(folder);
  // Each bundle spells the function in its own way, and a confined harness cannot write the file again.
  const stamp = `// ${thisBuildId()}\n`;
  if (!readText(file)?.startsWith(stamp)) writeDurably(file, `${stamp}(${useProxy.toString()})(require);\n`);
  const option = preloadOption(folder);
  return options.includes(option) ? options : `${options} ${option}`.trim();
}
