import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkout } from '../../test/rig/tools';
import { World } from '../../test/rig/world';
import { githubToken } from '../../test/scan/samples';
import type { Section } from '../report';

const FILE_CHARACTERS = 3000;
const FILES_A_FOLDER = 25;
const TOKEN_EVERY = 1000;
/** Loaded into the scan's process, to say at its end how large it grew. */
const PEAK_PROBE = 'process.on("exit", () => process.stderr.write(String(process.resourceUsage().maxRSS)));';

/** Code that speaks of tokens and keys on every page, which gives the patterns more to do than most code does. */
function plantTree(root: string, files: number): void {
  const folder = join(checkout, 'src');
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.ts'));
  const source = names.map((name) => readFileSync(join(folder, name), 'utf8')).join('');
  for (let number = 0; number < files; number++) {
    const parent = join(root, `p${Math.floor(number / TOKEN_EVERY)}`, `d${Math.floor(number / FILES_A_FOLDER)}`);
    if (number % FILES_A_FOLDER === 0) mkdirSync(parent, { recursive: true });
    const start = (number * 7919) % (source.length - FILE_CHARACTERS);
    const token = number % TOKEN_EVERY === 0 ? `\n${githubToken(String(number))}\n` : '';
    writeFileSync(join(parent, `f${number}.ts`), source.slice(start, start + FILE_CHARACTERS) + token);
  }
}

export const scan: Section = async ({ quick }) => {
  const [files, rounds] = quick ? [10_000, 1] : [100_000, 3];
  const world = await World.start({});
  try {
    plantTree(world.path('tree'), files);
    const env = { NODE_OPTIONS: `--require ${world.write('peak.cjs', PEAK_PROBE)}` };
    const [seconds, megabytes]: [number[], number[]] = [[], []];
    for (let round = 0; round < rounds; round++) {
      const started = performance.now();
      const { stdout, stderr } = await world.terminal.sh(['cw', 'scan', world.path('tree'), '--json'], { env });
      seconds.push((performance.now() - started) / 1000);
      megabytes.push((Number(stderr) * 1024) / 1e6);
      const report = JSON.parse(stdout) as { files: number; findings: { what: string }[] };
      const tokens = report.findings.filter(({ what }) => what === 'GitHub token').length;
      if (report.files !== files || tokens !== files / TOKEN_EVERY)
        throw new Error(`found ${tokens} tokens in ${report.files} files`);
    }
    const row = (measure: string, samples: number[], unit: string, goal: number) => ({
      cells: { Measure: measure, Figure: `${Math.max(...samples).toFixed(1)} ${unit}` },
      goal: { text: `< ${goal} ${unit}`, met: Math.max(...samples) < goal },
      samples: { [unit]: samples },
    });
    const rows = [row('Time', seconds, 's', 10), row('Peak RSS', megabytes, 'MB', 200)];
    return [
      {
        brief: { each: '100,000 files: {Measure}', figure: '{Figure}' },
        caption: `${files.toLocaleString('en')} files, the worst of ${rounds}:`,
        rows,
      },
    ];
  } finally {
    await world.stop();
  }
};
