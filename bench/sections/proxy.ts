import { spawnSync } from 'node:child_process';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { checkout } from '../../test/rig/tools';
import type { World } from '../../test/rig/world';
import { DIRECT, Machine } from '../machine';
import type { Row, Section } from '../report';
import { median, minus, spread } from '../statistics';

const VALUE = 'made-up-value-for-the-benchmark';
const GOAL_MS = 1;
const ANSWER = JSON.stringify({ items: Array(64).fill('an ordinary item') });
const MITM_PORT = 18_080;
const MITM_ADDON = `def request(flow):
    if flow.request.headers.get("authorization") == "Bearer cw://API":
        flow.request.headers["authorization"] = "Bearer ${VALUE}"
`;
const REQUESTS = { 'GET, a `read`': [], 'POST, a `write`': ['--json', '{"title":"A note"}'] };

/** curl's options for one way to the server. */
type Way = string[];

const via = (proxy: string, ca: string): Way => ['-x', proxy, '--cacert', ca, '-H', 'Authorization: Bearer cw://API'];

/** With an addon that makes the same swap. Undefined when it does not install. */
async function startMitmproxy(world: World): Promise<[label: string, way: Way] | undefined> {
  const fetcher = [join(checkout, 'bench/fetch-peer.mjs'), 'mitmproxy', 'conda', 'mitmproxy'];
  if (spawnSync(process.execPath, fetcher, { stdio: ['ignore', 2, 2] }).status !== 0) return undefined;
  const program = join(checkout, '.cache/tools/mitmproxy/bin/mitmdump');
  const settings = [`ssl_verify_upstream_trusted_ca=${world.caFile}`, 'flow_detail=0', 'http2=false'];
  const options = ['--listen-host', '127.0.0.1', '-p', String(MITM_PORT), '-s', world.write('swap.py', MITM_ADDON)];
  const argv = [program, ...options, ...settings.flatMap((setting) => ['--set', setting])];
  await world.system.start(argv, { env: { PYTHONUNBUFFERED: '1' } }).waitForStdout('listening');
  const version = /\d+(\.\d+)+/.exec(await world.system.ok([program, '--version']))?.[0];
  return [`mitmproxy ${version}`, via(`http://127.0.0.1:${MITM_PORT}`, world.path('.mitmproxy/mitmproxy-ca-cert.pem'))];
}

/** The median of the requests after the first, in milliseconds. Each must have carried the value, on the one connection. */
async function timeOf(world: World, url: string, options: string[], count: number): Promise<number> {
  const format = '%{stderr}%{http_code} %{num_connects} %{size_download} %{time_total}\n';
  const { stderr } = await world.terminal.sh([
    'curl',
    '-sS',
    '-o',
    '/dev/null',
    '-w',
    format,
    ...options,
    `${url}/[0-${count}]`,
  ]);
  const lines = stderr.trim().split('\n').slice(1);
  const start = `200 0 ${ANSWER.length} `;
  if (lines.length !== count || !lines.every((line) => line.startsWith(start)))
    throw new Error(`curl said:\n${stderr}`);
  return median(lines.map((line) => Number(line.slice(start.length)) * 1000));
}

export const proxy: Section = ({ quick }) =>
  Machine.with(DIRECT, async ({ world }) => {
    const [rounds, count] = quick ? [3, 200] : [7, 500];
    const server = createServer(world.network.authority.issue(['localhost']), (request, response) => {
      const status = request.headers.authorization === `Bearer ${VALUE}` ? 200 : 401;
      request.resume().on('end', () => response.writeHead(status, { 'content-length': ANSWER.length }).end(ANSWER));
    });
    const host = `localhost:${await world.listen(server)}`;
    await world.terminal.ok(`cw save API --host ${host}`, { input: VALUE });
    const { CW_PROXY, CW_PROXY_CA } = await world.cwJson('proxy env');
    const peer = await startMitmproxy(world);
    const direct = ['--cacert', world.caFile, '-H', `Authorization: Bearer ${VALUE}`];
    const ways = new Map([['direct', direct], ['CmdWarden', via(CW_PROXY, CW_PROXY_CA)], ...(peer ? [peer] : [])] as [
      string,
      Way,
    ][]);

    const rows: Row[] = [];
    for (const [request, options] of Object.entries(REQUESTS)) {
      const times = new Map([...ways.keys()].map((label) => [label, [] as number[]]));
      for (let round = 0; round <= rounds; round++) {
        for (const [label, way] of ways) {
          const time = await timeOf(world, `https://${host}`, [...way, ...options], count);
          if (round > 0) times.get(label)!.push(time);
        }
      }
      for (const [label, through] of [...times].slice(1)) {
        const added = minus(through, times.get('direct')!);
        rows.push({
          cells: { Request: request, Through: label, 'Added, ms': spread(added, 2) },
          goal: label === 'CmdWarden' ? { text: `< ${GOAL_MS} ms`, met: median(added) < GOAL_MS } : undefined,
          samples: { through, direct: times.get('direct')! },
        });
      }
    }
    if (!peer) rows.push({ cells: { Through: 'mitmproxy', 'Added, ms': '**missing: it did not install**' } });
    return [
      {
        brief: { each: 'Added by {Through} to a {Request}', figure: '{Added, ms} ms' },
        caption: `A request on a kept connection, over ${rounds} rounds of ${count}:`,
        rows,
      },
    ];
  });
