import { existsSync } from 'node:fs';
import { relative } from 'node:path';
import type { Environment } from '../classify/types';
import { count, fields, hint } from '../cli/format';
import { tilde, userHome } from '../common/user-files';
import { commandLine, printable } from '../diagnostics/printable';
import { secretFileAt } from '../scan/known-files';
import { STARTUP_FILES } from './places';
import type { GuardPlan } from './plan';

/** What the person will run into, said before the harness takes the screen. */
function surprises({ confinement }: GuardPlan, env: Environment): string[] {
  if (!confinement) return [];
  const { boundary, remarks } = confinement;
  const advice = boundary.hidden.flatMap((path) => (existsSync(path) && secretFileAt(path, env)?.fix) || []);
  const fixes = [...new Set(advice)].filter((fix) => fix.startsWith('cw harden'));
  const profiles = boundary.hidden.filter((path) => STARTUP_FILES.includes(relative(userHome(env), path)));
  return [
    ...remarks,
    fixes.length > 0 && `Logins in plain files are out of its reach until you run: ${fixes.join('; ')}`,
    ...profiles.map((path) => `${tilde(path, env)} holds a credential, and is hidden until you run: cw scan --fix`),
  ].filter((line) => typeof line === 'string');
}

export function planReport(plan: GuardPlan, env: Environment): string[] {
  const { name, program, replaced, kept, allowed, confinement } = plan;
  const rows = (label: string, lines: string[]) =>
    lines.map((line, index): [string, string] => [index ? '' : label, line]);
  const stored = replaced.map(
    ({ variable, hosts }) => `${variable}${hosts.length > 0 ? `, which the proxy sends to ${hosts.join(', ')}` : ''}`,
  );
  return [
    ...fields([
      ['Starts', `${name}, ${tilde(program, env)}`],
      ...rows('Replaces', stored.length > 0 ? stored : ['nothing: no variable looks like a credential']),
      ['Keeps', kept.join(', ')],
      ...rows('Allows', allowed.map(commandLine)),
      ['Confined', confinement ? `by ${confinement.by}` : 'no'],
      ...rows('Project', confinement?.project.map((path) => tilde(path, env)) ?? []),
    ]),
    ...surprises(plan, env).map(printable),
    hint('Nothing was stored or started.'),
  ];
}

export function startNotice(plan: GuardPlan, env: Environment): string {
  const { name, replaced, confinement } = plan;
  const names = replaced.map(({ variable }) => variable).join(', ');
  const references = names ? ` ${count(replaced.length, 'credential')} replaced: ${names}.` : '';
  const lines = [
    `${name} is guarded${confinement ? ' and' : ', but not'} confined.${references}`,
    ...surprises(plan, env),
  ];
  return lines.map((line) => `CmdWarden: ${printable(line)}\n`).join('');
}
