import type { AuditRow } from '../audit/types';
import { commandLine, printable } from '../diagnostics/printable';
import { describeCard, describeClass, describeTarget, shortCommand } from '../gate/describe';
import type { Card, SessionGrant } from '../gate/types';
import type { HardenReport } from '../harden/types';
import type { Rule } from '../policy/types';
import type { Api, Explanation, Whoami } from '../protocol/api';
import { type Cell, dim, done, EFFECT_STYLES, fields, hint, localTime, paint, table, warned } from './format';
import { describeRuleWithEnd } from './rules';

const ROW_COMMAND_LENGTH = 120;

/** Blocks with a blank line between them, leaving out the empty ones. */
export function blocks(...parts: string[][]): string[] {
  return parts.filter((lines) => lines.length > 0).flatMap((lines, index) => (index > 0 ? ['', ...lines] : lines));
}

export function titled(title: string, lines: string[]): string[] {
  return lines.length > 0 ? [paint('bold', title), ...lines] : [];
}

function effectCell(effect: keyof typeof EFFECT_STYLES): Cell {
  return { text: effect, style: EFFECT_STYLES[effect] };
}

export function hardenReport({ changes, warnings, next }: HardenReport, undo: string, more: string[] = []): string[] {
  return blocks(
    changes.length > 0 ? changes.map(done) : ['Nothing needed changing.'],
    warnings.map(warned),
    more,
    titled(
      'Next',
      next.map((step) => `  ${printable(step)}`),
    ),
    [hint(`Undo: ${undo}`)],
  );
}

export function whoamiReport({ key, kind, name, why, chain }: Whoami): string[] {
  const links = chain.map(({ pid, name, program, launcher }): Cell[] => [
    dim(String(pid)),
    name,
    dim(program),
    { text: launcher ? '← launcher' : '', style: 'cyan' },
  ]);
  return blocks(
    fields([
      ['Launcher', { text: name, style: 'bold' }],
      ['Key', key],
      ['Kind', kind ?? { text: 'not enrolled', style: 'yellow' }],
      ['Why', why],
    ]),
    titled('Process chain, nearest first', table(links, '  ')),
    kind ? [] : [hint('Enrol it with `cw policy enroll --kind terminal|ai-harness|app`.')],
  );
}

export function explainReport(words: string[], answer: Explanation): string[] {
  const standing = answer.kind ? `${answer.kind}, level ${answer.level}` : 'not enrolled';
  return fields([
    ['Command', { text: commandLine(words), style: 'bold' }],
    ['Class', describeClass(answer.class)],
    ['Why', describeClass(answer.class).endsWith(answer.why) ? undefined : answer.why],
    ['Target', describeTarget(answer.target)],
    ['Launcher', `${answer.launcher} (${standing})`],
    ['Decision', effectCell(answer.decision)],
    ['Because', answer.because],
    ['Rule', answer.rule && `${answer.rule.id}: ${describeRuleWithEnd(answer.rule)}`],
  ]);
}

export function policyReport(policy: Api['policy.list']['result']): string[] {
  const { launchers, rules, defaultRules, pins, team, accounts = {} } = policy;
  const sandboxes = Object.entries(accounts).map(([sid, { name, launcher }]): Cell[] => [name, launcher, dim(sid)]);
  const enrolled = Object.entries(launchers).map(([key, { kind, levels }]): Cell[] => {
    const set = Object.entries(levels).map(([tool, level]) => `${tool}: ${level}`);
    return [key, kind, set.join(', ') || dim('default levels')];
  });
  const ruleRows = (list: Rule[]): Cell[][] =>
    list.map((rule) => [dim(rule.id), effectCell(rule.effect), describeRuleWithEnd(rule)]);
  const tools = Object.entries(pins).map(([tool, pin]): Cell[] => [tool, pin.version, dim(pin.path)]);
  const orHint = (rows: Cell[][], how: string): string[] =>
    rows.length > 0 ? table(rows, '  ') : [hint(`  None. ${how}`)];
  return blocks(
    titled('Launchers', orHint(enrolled, 'Enrol this one with `cw policy enroll --kind terminal`.')),
    sandboxes.length > 0 ? titled('Sandbox accounts', table(sandboxes, '  ')) : [],
    titled('Your rules', orHint(ruleRows(rules), 'Add one with `cw policy allow`, `ask` or `deny`.')),
    team
      ? titled(`Team rules, version ${team.version}`, [hint(`  ${team.url}`), ...table(ruleRows(team.rules), '  ')])
      : [],
    titled('Built-in rules', table(ruleRows(defaultRules), '  ')),
    titled('Hardened tools', orHint(tools, 'Start with `cw setup`.')),
  );
}

export function sessionsReport(grants: SessionGrant[]): string[] {
  if (grants.length === 0) return ['No session is allowed.', hint('"Allow for session" on a card starts one.')];
  const rows = grants.map(({ id, launcher, pid, expiresAt, covers }) => [
    id,
    launcher,
    `${pid}`,
    localTime(expiresAt),
    covers,
  ]);
  return blocks(table([['ID', 'LAUNCHER', 'PID', 'UNTIL', 'COVERS'].map(dim), ...rows]), [
    hint('End one with `cw policy sessions --revoke ID`.'),
  ]);
}

export function requestsReport(cards: Card[]): string[] {
  if (cards.length === 0) return ['No request is waiting.', hint('`cw gate` shows them as they come.')];
  const shown = cards.map((card) => {
    const state = card.state === 'waiting' ? 'waiting since' : 'gave up, still approvable; asked';
    const rows = describeCard(card).map(({ label, text }): [string, string] => [label, text]);
    return [`${paint('bold', printable(card.id))}  ${hint(`${state} ${localTime(card.time)}`)}`, ...fields(rows, '  ')];
  });
  return blocks(...shown, [hint('Answer with `cw approve ID` or `cw deny ID`, or on a card with `cw gate`.')]);
}

export function auditReport(rows: AuditRow[], filtered: boolean): string[] {
  if (rows.length === 0) {
    return filtered
      ? ['No row matches.', hint('Try fewer filters.')]
      : ['The audit log is empty.', hint('It fills as hardened tools run. Start with `cw setup`.')];
  }
  const lines = rows.map((row): Cell[] => [
    dim(localTime(row.time)),
    effectCell(row.decision),
    row.code ?? row.by,
    row.class,
    row.launcher,
    shortCommand(row, ROW_COMMAND_LENGTH) + (row.reason ? `  # ${row.reason}` : ''),
  ]);
  return table([['TIME', 'DECISION', 'BY', 'CLASS', 'LAUNCHER', 'COMMAND'].map(dim), ...lines]);
}
