import { mkdtempSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { once } from 'node:events';
import { chromium, type ConnectOverCDPTransport } from 'playwright-core';
import type { Environment } from '../../src/classify/types';
import type { Launcher } from '../../src/demo/launcher/launcher';
import type { World } from './world';

export interface BrowserOptions {
  /** The launcher that starts the browser. The default is the terminal. */
  from?: Launcher;
  args?: string[];
  env?: Environment;
}

const FLAGS = [
  '--headless',
  // The world's user may not make the namespaces that Chromium's own sandbox needs.
  '--no-sandbox',
  '--no-first-run',
  '--disable-gpu',
  '--disable-dev-shm-usage',
  '--disable-background-networking',
  '--disable-component-update',
  '--password-store=basic',
  '--remote-debugging-pipe',
];
/** Chromium reads DevTools messages on descriptor 3 and writes them on 4. Here both are one connection to the test. */
const CONNECTED = 'port=$1; shift; exec chromium "$@" about:blank 3<>"/dev/tcp/127.0.0.1/$port" 4>&3';

/** Starts Debian's Chromium inside the world, and drives it from the test. It ends with the world. */
export async function openBrowser(world: World, { from = world.terminal, args = [], env }: BrowserOptions = {}) {
  const server = createServer({ noDelay: true });
  const port = await world.listen(server);
  const profile = mkdtempSync(join(world.env.TMPDIR!, 'chromium-'));
  world.own(profile);
  const flags = [...FLAGS, `--user-data-dir=${profile}`, ...args];
  const running = from.start(['bash', '-c', CONNECTED, 'bash', String(port), ...flags], { env });
  const [socket] = await once(server, 'connection');

  const transport: ConnectOverCDPTransport = {
    send: (message) => socket.write(`${JSON.stringify(message)}\0`),
    close: () => socket.destroy(),
  };
  let partial = '';
  socket.setEncoding('utf8').on('data', (text: string) => {
    const messages = text.split('\0');
    messages[0] = partial + messages[0];
    partial = messages.pop()!;
    // Playwright expects each message in a task of its own.
    for (const message of messages) setImmediate(() => transport.onmessage?.(JSON.parse(message)));
  });
  socket.on('error', () => undefined).on('close', () => transport.onclose?.(`Chromium ended: ${running.stderr}`));

  const browser = await chromium.connectOverCDP(transport);
  const [context] = browser.contexts();
  return { browser, context, page: context.pages()[0] ?? (await context.newPage()) };
}
