import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { checkout } from '../test/rig/tools';
import { writeSection } from './manual';
import { describeRun, markdownOf, type Section, type Table } from './report';
import { cli } from './sections/cli';
import { clone } from './sections/clone';
import { desktopConsole } from './sections/console';
import { hook } from './sections/hook';
import { mcp } from './sections/mcp';
import { memory } from './sections/memory';
import { network } from './sections/network';
import { packs } from './sections/packs';
import { peers } from './sections/peers';
import { proxy } from './sections/proxy';
import { run as guardedRun } from './sections/run';
import { scale } from './sections/scale';
import { scan } from './sections/scan';
import { secrets } from './sections/secrets';
import { shim } from './sections/shim';

const SECTIONS: Record<string, Section> = {
  shim,
  peers,
  packs,
  cli,
  memory,
  network,
  proxy,
  clone,
  hook,
  mcp,
  scan,
  secrets,
  run: guardedRun,
  console: desktopConsole,
  scale,
};

function usage(problem: string): never {
  console.error(`${problem}\nUsage: npm run bench -- [${Object.keys(SECTIONS).join('|')}]... [--quick | --write]`);
  process.exit(2);
}

function parse(): { names: string[]; quick: boolean; write: boolean } {
  try {
    const flag = { type: 'boolean' } as const;
    const { values, positionals } = parseArgs({ allowPositionals: true, options: { quick: flag, write: flag } });
    const { quick = false, write = false } = values;
    return { names: positionals.length > 0 ? positionals : Object.keys(SECTIONS), quick, write };
  } catch (error) {
    usage((error as Error).message);
  }
}

const { names, quick, write } = parse();
const unknown = names.find((name) => !Object.hasOwn(SECTIONS, name));
if (unknown) usage(`There is no section ${unknown}.`);
if (quick && write) usage('The figures of --quick are too rough for the manual.');

for (const name of names) {
  const run = describeRun();
  const started = performance.now();
  let tables: Table[];
  try {
    tables = await SECTIONS[name]!({ quick });
  } catch (error) {
    console.error(`The section ${name} failed, and has no figures:`, error);
    process.exitCode = 1;
    continue;
  }
  const file = `.cache/bench/${name}.json`;
  writeFileSync(join(checkout, file), `${JSON.stringify({ run, quick, tables }, null, 2)}\n`);
  const markdown = await markdownOf(tables, run);
  console.log(`## ${name}\n\n${markdown}`);
  console.error(`${name} took ${Math.round((performance.now() - started) / 1000)} s; its samples are in ${file}\n`);
  if (write) await writeSection(Object.keys(SECTIONS), name, tables, run);
}
