import { randomBytes } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import type { Reply } from '../../src/demo/github/http';
import type { GitHub } from '../../test/rig/github/github';
import { Link } from '../link';
import { type Command, DIRECT, Machine } from '../machine';
import type { Row, Section } from '../report';
import { median, over, spread } from '../statistics';
import { race } from '../timer';

const REPO = 'acme/large';
const SLICE_BYTES = 64 * 1024;
const TIME_GOAL = 1.1;
const MEMORY_GOAL_MB = 150;

/** One commit of files that do not compress, a megabyte each. */
function addLargeRepository(github: GitHub, megabytes: number): void {
  const repository = github.addRepository(REPO);
  const file = join(repository.dir, 'blob');
  const entries = Array.from({ length: megabytes }, (_, index) => {
    writeFileSync(file, randomBytes(1e6));
    return `100644 blob ${repository.git(['-c', 'core.compression=0', 'hash-object', '-w', file])}\t${index}.bin\n`;
  });
  rmSync(file);
  const tree = repository.git(['mktree'], entries.join(''));
  const author = ['-c', 'user.name=Tester', '-c', 'user.email=tester@example.com'];
  repository.git(['update-ref', 'refs/heads/main', repository.git([...author, 'commit-tree', '-m', 'Large', tree])]);
  repository.git(['config', 'core.compression', '0']);
  repository.git(['config', 'pack.window', '0']);
}

function* slices(body: Buffer): Generator<Buffer> {
  for (let start = 0; start < body.length; start += SLICE_BYTES) yield body.subarray(start, start + SLICE_BYTES);
}

/** Packing on the server would add the same seconds to both sides and flatter the ratio, so it happens once. */
function replayPacks(github: GitHub): void {
  const replies = new Map<string, Reply>();
  github.route({ method: 'POST', path: `/${REPO}.git/git-upload-pack` }, async (request) => {
    if (request.credential !== github.token) return undefined;
    const key = request.bytes.toString('base64');
    if (!replies.has(key)) replies.set(key, await github.repository(REPO).serve(request, '/git-upload-pack', 'tester'));
    const { headers, body } = replies.get(key) as { headers: Record<string, string>; body: Buffer };
    return (response) => void Readable.from(slices(body)).pipe(response.writeHead(200, headers));
  });
}

export const clone: Section = ({ quick }) =>
  Machine.with(DIRECT, async (machine) => {
    const { world } = machine;
    const megabytes = quick ? 20 : 500;
    addLargeRepository(world.github, megabytes);
    replayPacks(world.github);
    const link = new Link(world);
    const target = join(world.env.TMPDIR!, 'large');
    const command: Command = {
      argv: ['git', 'clone', '--progress', '--no-checkout', world.github.cloneUrl(REPO), target],
      before: 'rm -rf "$TMPDIR/large"',
      output: new RegExp(`Receiving objects: 100% \\(${megabytes + 2}/${megabytes + 2}\\).*done`),
    };
    const variants = { bare: machine.bare(command), gated: machine.gated(command) };
    await race(world, { bare: variants.bare }, { rounds: 0, warmUps: 1 });
    const agent = await machine.agentProbe();

    const rows: Row[] = [];
    for (const { name, megabits, rounds } of [
      { name: '100 Mbit/s', megabits: 100, rounds: 1 },
      { name: 'Loopback', megabits: Infinity, rounds: 2 },
    ]) {
      link.set({ megabits });
      const samples = await race(world, variants, { rounds, warmUps: 0 });
      const ratio = over(samples.gated, samples.bare);
      const peak = await agent.megabytes('VmHWM');
      const seconds = (times: number[]): string => spread(times.map((ms) => ms / 1000));
      const cells = {
        Link: name,
        Rounds: `${rounds}`,
        'Bare, s': seconds(samples.bare),
        'Gated, s': seconds(samples.gated),
        'Gated / bare': spread(ratio, 2),
        "Agent's peak RSS": `${peak.toFixed(0)} MB`,
      };
      const met = median(ratio) <= TIME_GOAL && peak < MEMORY_GOAL_MB;
      const goal = megabits < Infinity ? { text: `≤ ${TIME_GOAL}, < ${MEMORY_GOAL_MB} MB`, met } : undefined;
      rows.push({ cells, goal, samples: { ...samples, peakMegabytes: [peak] } });
    }
    return [
      {
        brief: { each: 'A clone of 500 MB, {Link}', figure: "{Gated / bare} of bare, {Agent's peak RSS}" },
        caption: `A clone of ${megabytes} MB:`,
        rows,
      },
    ];
  });
