// Clients that time each call on one connection, from its request to its answer.
import { join } from 'node:path';
import type { Launcher } from '../src/demo/launcher/launcher';
import { programText } from '../src/demo/launcher/program';
import type { World } from '../test/rig/world';

/** The answer, as JSON, must match `output`. */
export type Call = [name: string, params: object, output: RegExp];

/** Runs inside the world, as text. `peer` is `cw` for the MCP server, or the console's link. */
async function timeEach(): Promise<void> {
  const peer = process.argv[1]!;
  const { json } = process.getBuiltinModule('node:stream/consumers');
  const calls = (await json(process.stdin)) as Call[];
  let ask: (name: string, params: object) => Promise<unknown>;
  if (peer.startsWith('http')) {
    const [origin, link] = peer.split('/#link=') as [string, string];
    const headers = { origin, authorization: '' };
    const post = async (path: string, body: object): Promise<unknown> =>
      (await fetch(`${origin}/api/${path}`, { method: 'POST', headers, body: JSON.stringify(body) })).json();
    headers.authorization = `Bearer ${((await post('session', { link })) as { result: { key: string } }).result.key}`;
    ask = (method, params) => post('call', { method, params });
  } else {
    const { stdin, stdout } = process.getBuiltinModule('node:child_process').spawn(peer, ['mcp', 'serve']);
    const lines = process.getBuiltinModule('node:readline').createInterface(stdout)[Symbol.asyncIterator]();
    let id = 0;
    const send = async (method: string, params: object): Promise<unknown> => {
      stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: id++, method, params })}\n`);
      return JSON.parse((await lines.next()).value as string);
    };
    const clientInfo = { name: 'bench', version: '1' };
    await send('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo });
    ask = (name, params) => send('tools/call', { name, arguments: params });
  }
  const results = [];
  for (const [name, params] of calls) {
    const start = performance.now();
    const answer = await ask(name, params);
    results.push([performance.now() - start, JSON.stringify(answer)]);
  }
  process.stdout.write(JSON.stringify(results), () => process.exit());
}

async function timeCalls(
  from: Launcher,
  peer: string,
  calls: Call[],
  rounds: number,
): Promise<Record<string, number[]>> {
  const all = Array.from({ length: rounds }, () => calls).flat();
  const printed = await from.ok([process.execPath, '-e', programText(timeEach), peer], { input: JSON.stringify(all) });
  const times: Record<string, number[]> = {};
  for (const [index, [ms, answer]] of (JSON.parse(printed) as [number, string][]).entries()) {
    const [name, , output] = all[index]!;
    if (!output.test(answer)) throw new Error(`${name} should answer ${output}, not ${answer.slice(0, 1000)}`);
    (times[name] ??= []).push(ms);
  }
  return times;
}

/** Milliseconds by the tool's name, one a round. */
export function timeMcp(
  world: World,
  from: Launcher,
  calls: Call[],
  rounds: number,
): Promise<Record<string, number[]>> {
  return timeCalls(from, join(world.paths.bin, 'cw'), calls, rounds);
}

export async function timeConsole(
  { terminal }: World,
  calls: Call[],
  rounds: number,
): Promise<Record<string, number[]>> {
  return timeCalls(terminal, await terminal.ok('cw vault --no-open'), calls, rounds);
}
