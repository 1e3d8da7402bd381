import { toCwError } from '../diagnostics/error';
import { howToUse } from '../env/describe';
import type { Api } from '../protocol/api';
import type { Finding } from './types';

/** Sends one of the two requests that fixes are made of, so that policy and audit apply as they do to the command. */
export interface Fixer {
  harden(tool: string): Promise<Api['harden']['result']>;
  importFile(params: Api['env.import']['params']): Promise<Api['env.import']['result']>;
}

export interface FixOutcome {
  command: string;
  /** The ids of the findings that it was for. */
  findings: string[];
  /** What the person should know now. */
  notes: string[];
  error?: { code: string; message: string; fix: string };
}

async function run(findings: Finding[], fixer: Fixer): Promise<string[]> {
  const action = findings[0]?.action;
  if (action?.kind === 'harden') {
    const { warnings, next } = await fixer.harden(action.tool);
    return [...warnings, ...next.map((line) => `Run: ${line}`), `Undo: cw unharden ${action.tool}`];
  }
  if (!action) return [];
  const keys = new Set(findings.flatMap((each) => (each.action?.kind === 'import' ? each.action.key : [])));
  const report = await fixer.importFile({ path: action.path, keys: [...keys] });
  return [...report.warnings, ...howToUse(report, action.path)];
}

/** Applies the fix of each finding that has an `action`, once for each command. One that fails does not stop the rest. */
export async function applyFixes(findings: Finding[], fixer: Fixer): Promise<FixOutcome[]> {
  const byCommand = new Map<string, Finding[]>();
  for (const finding of findings.filter(({ action }) => action))
    byCommand.set(finding.fix, [...(byCommand.get(finding.fix) ?? []), finding]);
  const outcomes: FixOutcome[] = [];
  for (const [command, group] of byCommand) {
    const outcome: FixOutcome = { command, findings: group.map(({ id }) => id), notes: [] };
    try {
      outcome.notes = await run(group, fixer);
    } catch (error) {
      const { code, message, fix } = toCwError(error);
      outcome.error = { code, message, fix };
    }
    outcomes.push(outcome);
  }
  return outcomes;
}
