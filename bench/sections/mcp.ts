import { join } from 'node:path';
import { Machine } from '../machine';
import type { Section } from '../report';
import { median, over, spread } from '../statistics';
import { EMPTY_NODE, race } from '../timer';

const GOAL = 0.5;
const WARM_UPS = 20;

/** Calls the tool again and again on one server, and prints each call's milliseconds. */
const CLIENT = `
  const [cw, calls] = process.argv.slice(1);
  const server = require('child_process').spawn(cw, ['mcp', 'serve'], { stdio: ['pipe', 'pipe', 'inherit'] });
  const lines = require('readline').createInterface({ input: server.stdout })[Symbol.asyncIterator]();
  const ask = async (id, method, params) => {
    server.stdin.write(JSON.stringify({ jsonrpc: '2.0', id, method, params }) + '\\n');
    return (await lines.next()).value;
  };
  (async () => {
    await ask(0, 'initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'bench', version: '1' } });
    for (let id = 1; id <= calls; id++) {
      const start = performance.now();
      const answer = await ask(id, 'tools/call', { name: 'run_with_secrets', arguments: { command: ['true'], secrets: ['SECRET'] } });
      console.log(performance.now() - start);
      if (JSON.parse(JSON.parse(answer).result.content[0].text).exitCode !== 0) throw new Error(answer);
    }
    server.stdin.end();
  })();`;

export const mcp: Section = ({ quick }) =>
  Machine.with({}, async ({ world }) => {
    const harness = await world.enroll(world.harness());
    await world.terminal.ok('cw save SECRET && cw policy allow inject true --secret SECRET', {
      input: 'a-made-up-value',
    });
    const rounds = quick ? 15 : 101;
    const client = [process.execPath, '-e', CLIENT, join(world.paths.bin, 'cw'), `${WARM_UPS + rounds}`];
    const calls = (await harness.ok(client)).split('\n').slice(WARM_UPS).map(Number);
    const { node } = await race(world, { node: EMPTY_NODE }, { rounds, place: (argv) => harness.ok(argv) });
    const starts = over(calls, node);
    const row = {
      cells: { Call: '`true` with one secret', ms: spread(calls), 'Node starts': spread(starts, 2) },
      goal: { text: `≤ ${GOAL}`, met: median(starts) <= GOAL },
      samples: { calls, node },
    };
    return [{ caption: `A warm \`run_with_secrets\`, over ${rounds} rounds:`, rows: [row] }];
  });
