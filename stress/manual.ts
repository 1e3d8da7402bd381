// The list of figures in docs/stress.md, in which each scenario keeps one line.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeIntoManual } from '../bench/report';
import { checkout } from '../test/rig/tools';
import { grouped, type Trial } from './trial';

const labelOf = (scenario: string): string => `- **${scenario}:**`;

function summaryOf({ figures, tallies, settings }: Trial, seconds: number): string {
  const checks = [...tallies.values()].reduce((sum, { checked }) => sum + checked, 0);
  const broken = [...tallies].filter(([, { violated }]) => violated > 0);
  const verdict = broken.map(([invariant, { violated }]) => `**${grouped(violated)} violated "${invariant}"**`);
  const outcome = verdict.join(', ') || 'no violation';
  return `${figures.join(' ')} ${grouped(checks)} checks, ${outcome} (seed ${settings.seed}, ${seconds} s).`;
}

/** Replaces the line of one of `scenarios`. */
export function writeFigures(
  scenarios: string[],
  name: string,
  trial: Trial,
  { seconds, run }: { seconds: number; run: string },
): void {
  const before = readFileSync(join(checkout, 'docs/stress.md'), 'utf8').split('\n');
  const lines = scenarios.flatMap((scenario) =>
    scenario === name
      ? [`${labelOf(name)} ${summaryOf(trial, seconds)}`]
      : before.filter((line) => line.startsWith(labelOf(scenario))),
  );
  writeIntoManual('figures', `${lines.join('\n')}\n\nLast measured on ${run}\n`, 'stress');
}
