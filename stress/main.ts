import { parseArgs } from 'node:util';
import { describeRun, markdownOf } from '../bench/report';
import { writeFigures } from './manual';
import { calls } from './scenarios/calls';
import { clients } from './scenarios/clients';
import { clock } from './scenarios/clock';
import { disk, readOnly } from './scenarios/disk';
import { keyring } from './scenarios/keyring';
import { kills } from './scenarios/kills';
import { pids } from './scenarios/pids';
import { type Scenario, type Settings, Trial } from './trial';

const SCENARIOS: Record<string, Scenario> = {
  calls,
  kills,
  clients,
  disk,
  'read-only': readOnly,
  clock,
  keyring,
  pids,
};
/** Only a bound on a hang. */
const LIMIT_MS = 30 * 60_000;

function usage(problem: string): never {
  const names = Object.keys(SCENARIOS).join('|');
  console.error(`${problem}\nUsage: npm run stress -- [${names}]... [--scale N] [--seed N] [--sabotage | --write]`);
  process.exit(2);
}

function parse(): Settings & { names: string[]; write: boolean } {
  try {
    const [flag, number] = [{ type: 'boolean', default: false } as const, { type: 'string', default: '1' } as const];
    const options = { scale: number, seed: number, sabotage: flag, write: flag };
    const { values, positionals } = parseArgs({ allowPositionals: true, options });
    const names = positionals.length > 0 ? positionals : Object.keys(SCENARIOS);
    return { ...values, names, scale: Number(values.scale), seed: Number(values.seed) };
  } catch (error) {
    usage((error as Error).message);
  }
}

/** Violations, or under sabotage the checks that noticed nothing. */
function complaintsOf({ tallies, sabotage }: Trial): string[] {
  if (tallies.size === 0) return ['Nothing was checked.'];
  return [...tallies].flatMap(([invariant, { violated, examples }]) => {
    if (sabotage) return violated === 0 ? [`Sabotage went unnoticed: ${invariant}`] : [];
    return examples.map((example) => `Violated: ${invariant}\n  ${example}`);
  });
}

const { names, write, ...settings } = parse();
const unknown = names.find((name) => !Object.hasOwn(SCENARIOS, name));
if (unknown) usage(`There is no scenario ${unknown}.`);
if (!(settings.scale > 0 && settings.scale <= 10)) usage('--scale takes a number above 0, up to 10.');
if (!Number.isSafeInteger(settings.seed)) usage('--seed takes a whole number.');
if (write && (settings.scale !== 1 || settings.sabotage)) usage('The manual takes only the figures of a full run.');

for (const name of names) {
  const [run, trial, started] = [describeRun(), new Trial(settings), performance.now()];
  // A world ends with the process that started it.
  const limit = setTimeout(
    () => {
      console.error(`The scenario ${name} hangs.`);
      process.exit(1);
    },
    LIMIT_MS * Math.max(1, settings.scale),
  );
  const failure = await SCENARIOS[name]!(trial).catch((error: Error) => `It did not get to its end: ${error.stack}`);
  clearTimeout(limit);
  const complaints = [...complaintsOf(trial), ...(failure ? [failure] : [])];
  const seconds = Math.round((performance.now() - started) / 1000);
  const tables = trial.tallies.size > 0 ? [trial.table] : [];
  const markdown = await markdownOf(tables, `Seed ${settings.seed}, ${seconds} s. ${run}`);
  console.log(`## ${name}\n\n${markdown}`);
  for (const complaint of complaints) console.error(`${name}: ${complaint}\n`);
  if (complaints.length > 0) process.exitCode = 1;
  if (write && !failure) writeFigures(Object.keys(SCENARIOS), name, trial, { seconds, run });
}
