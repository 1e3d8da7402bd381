import { realpathSync, symlinkSync } from 'node:fs';
import { createServer as createPlainServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createSecureServer, type ServerOptions } from 'node:https';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect } from '@jest/globals';
import { checkout, type Outcome, waitFor, type World, type WorldLauncher } from '../../rig';
import { clis, QUIET_ENV } from '../../rig/clis';

const cache = join(checkout, '.cache/tools');
const npmBin = dirname(realpathSync(join(dirname(process.execPath), 'npm')));
const programs = { ...clis, npm: join(npmBin, 'npm-cli.js'), npx: join(npmBin, 'npx-cli.js') };

/** From scripts/setup/heavy/services.mjs. */
export const servers = {
  verdaccio: join(cache, 'verdaccio/node_modules/verdaccio/bin/verdaccio'),
  registry: join(cache, 'registry/usr/bin/docker-registry'),
  moto: join(cache, 'moto/bin/moto_server'),
};

/** Puts real tools on the world's PATH, and gives the first one's full path. */
export function install(world: World, ...tools: (keyof typeof programs)[]) {
  Object.assign(world.env, QUIET_ENV);
  for (const tool of tools) symlinkSync(programs[tool], join(world.bin, tool));
  return join(world.bin, tools[0]);
}

/** Starts a server inside the world, where every port is free. */
export async function startServer(world: World, command: string, url: string, env = {}) {
  world.system.start(`exec ${command} >/dev/null 2>&1`, { env });
  const answers = async () => (await world.system.sh(['curl', '-so/dev/null', '--noproxy', '*', url])).status === 0;
  await waitFor(url, answers);
}

export interface Seen {
  method: string;
  url: string;
  headers: IncomingMessage['headers'];
  body: string;
  incoming: IncomingMessage;
}

/** A server of the test's own. What `answer` returns is sent as JSON, unless it has written the response itself. */
export async function mock(
  world: World,
  answer: (seen: Seen, response: ServerResponse) => unknown,
  tls?: ServerOptions,
) {
  const seen: Seen[] = [];
  const handle = async (incoming: IncomingMessage, response: ServerResponse) => {
    const { method = '', url = '', headers } = incoming;
    const request = { method, url, headers, incoming, body: await text(incoming) };
    seen.push(request);
    const json = await answer(request, response);
    if (!response.headersSent) response.setHeader('content-type', 'application/json').end(JSON.stringify(json ?? {}));
  };
  const issued = tls && { ...world.network.authority.issue(['127.0.0.1', 'localhost', 'kubernetes']), ...tls };
  const server = issued ? createSecureServer(issued, handle) : createPlainServer(handle);
  const host = `127.0.0.1:${await world.listen(server)}`;
  return { server, seen, host, url: `${tls ? 'https' : 'http'}://${host}` };
}

export function expectRefusal({ status, stderr }: Outcome, code: string) {
  expect(stderr).toContain(`CmdWarden: ${code}`);
  expect(status).toBe(77);
}

/** Runs a command that must ask, approves it from the terminal, and runs it again. */
export async function approved(world: World, launcher: WorldLauncher, command: string, options = {}) {
  const { stderr } = await launcher.sh(command, options);
  const [, id] = /cw approve (\w+)/.exec(stderr) ?? [];
  expect(id ?? stderr).toMatch(/^\w+$/);
  await world.terminal.ok(`cw approve ${id}`);
  return launcher.sh(command, options);
}

export async function loginFindings(world: World) {
  const { findings } = JSON.parse((await world.terminal.sh('cw doctor --json')).stdout);
  return findings.filter(({ check, status }: Record<string, string>) => check.endsWith('logins') && status !== 'ok');
}

/** The fix of each thing that `cw scan` finds. */
export async function scanned(world: World) {
  const { findings } = JSON.parse((await world.terminal.sh('cw scan --json')).stdout);
  return findings.map(({ fix }: { fix: string }) => fix);
}
