import { PLAIN_WHY } from '../classify/classes';
import type { CommandClass, Target } from '../classify/types';
import { printable, shellQuote } from '../diagnostics/printable';
import type { Answer, Card, SessionLength } from './types';

export type Field =
  | 'launcher'
  | 'command'
  | 'class'
  | 'target'
  | 'folder'
  | 'credential'
  | 'fact'
  | 'reason'
  | 'passkey'
  | 'session'
  | 'always';

/** One line of a card, escaped and of bounded length. */
export interface CardRow {
  field: Field;
  label: string;
  text: string;
  /** The same line in about `length` characters. What is left out is counted, and both ends stay. */
  within(length: number): string;
}

export const CHOICE_LABELS = {
  deny: 'Deny',
  session: 'Allow for session',
  always: 'Always allow',
  once: 'Approve Once',
} as const satisfies Record<Answer['choice'], string>;

export const CLASS_WORDS: Record<CommandClass, string> = {
  local: 'stays on this machine',
  read: 'changes nothing remote',
  write: 'changes remote state',
  destructive: 'deletes or overwrites remote state',
  reveal: 'prints or hands on a credential',
  unknown: 'may do anything; CmdWarden cannot tell',
};

const LENGTH_WORDS: Record<SessionLength, string> = {
  idle: 'until it exits or idles for 60 minutes',
  '10m': 'for 10 minutes',
  '1h': 'for 1 hour',
};

const MAX_ROW_LENGTH = 800;
const MAX_FACTS = 8;
const MIN_ARGUMENT_LENGTH = 28;
const ANSWER_COMMAND_LENGTH = 60;

/** Also escapes what is drawn far beyond its own cell: a few very wide signs, and towers of accents. */
export function contained(text: string): string {
  return printable(text).replace(
    /[\u2e3a\u2e3b\ua9c5\ufdfa-\ufdfd\p{Script=Cuneiform}]|(?<=\p{M}{3})\p{M}/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}

export function shorten(text: string, length: number): string {
  if (text.length <= length) return text;
  const characters = [...text];
  const kept = Math.max(2, length - `[…${characters.length} more…]`.length);
  if (characters.length <= Math.max(length, kept)) return text;
  const head = characters.slice(0, Math.ceil(kept / 2)).join('');
  return `${head}[…${characters.length - kept} more…]${characters.slice(-Math.floor(kept / 2)).join('')}`;
}

/** The longest arguments give way first, so that a long message cannot hide the flags beside it. */
export function shortCommand({ tool, args }: { tool: string; args: string[] }, length: number): string {
  const words = [tool, ...args].map((word) => contained(shellQuote(word)));
  const total = (most: number): number => words.reduce((sum, word) => sum + Math.min(word.length, most) + 1, -1);
  let most = length;
  while (most > MIN_ARGUMENT_LENGTH && total(most) > length) most = Math.floor(most * 0.9);
  // When that is not enough, the line is cut once, so that its one count is right.
  return total(most) > length ? shorten(words.join(' '), length) : words.map((word) => shorten(word, most)).join(' ');
}

export function describeClass(name: CommandClass): string {
  return `${name}: ${CLASS_WORDS[name]}`;
}

export function describeTarget(target: Target): string {
  const { host, repo, path = '', profile, context, branches = [], defaultBranch } = target;
  const place = [host, repo].filter(Boolean).join('/') + path;
  const places = [place, profile && `profile ${profile}`, context && `context ${context}`];
  const refs = branches.map((branch) => (branch === defaultBranch ? `${branch} (the default branch)` : branch));
  return [places.filter(Boolean).join(', '), refs.join(', ')].filter(Boolean).join(' → ');
}

function row(field: Field, label: string, within: CardRow['within']): CardRow {
  return { field, label, text: within(MAX_ROW_LENGTH), within };
}

function textRow(field: Field, label: string, text: string | null): CardRow[] {
  const escaped = contained(text ?? '');
  return escaped ? [row(field, label, (length) => shorten(escaped, length))] : [];
}

/** Short of room, the reason for the class goes before the class's own words do. */
function classRow(card: Card): CardRow {
  const words = describeClass(card.class);
  const whole = card.why && card.why !== PLAIN_WHY[card.class] ? `${words} (${contained(card.why)})` : words;
  return row('class', 'Class', (length) => (whole.length <= length ? whole : shorten(`${words} […]`, length)));
}

/** What every surface shows, the most important first. */
export function describeCard(card: Card, length: SessionLength = 'idle'): CardRow[] {
  const facts = [...card.facts.slice(0, MAX_FACTS - 1), card.facts.slice(MAX_FACTS - 1).join('; ')];
  return [
    ...textRow('launcher', 'Launcher', `${card.launcherName} (${card.kind ?? 'not enrolled'}, ${card.launcher})`),
    row('command', 'Command', (most) => shortCommand(card, most)),
    classRow(card),
    ...textRow('target', 'Target', describeTarget(card.target)),
    ...textRow('folder', 'Folder', card.cwd),
    ...textRow('credential', 'Credential', card.credential),
    ...facts.flatMap((fact, index) => textRow('fact', index === 0 ? 'What happens' : '', fact)),
    ...textRow('reason', 'The agent says:', card.reason),
    ...textRow('passkey', 'Approving', card.passkey ? 'needs your passkey, in `cw vault`' : null),
    ...textRow('session', 'Session covers', card.session && `${card.session}, ${LENGTH_WORDS[length]}`),
    ...textRow('always', 'Always covers', card.always),
  ];
}

export function cardTitle(card: Card): string {
  if (card.state === 'approvable') return 'A command gave up waiting; approve its next try?';
  return card.waiting > 1 ? `${card.waiting} like commands wait for your answer` : 'A command waits for your answer';
}

/** The answers that a card offers, in the order that surfaces show them. */
export function offeredChoices(card: Card): Answer['choice'][] {
  return (Object.keys(CHOICE_LABELS) as Answer['choice'][]).filter(
    (choice) => choice === 'deny' || choice === 'once' || card[choice] !== null,
  );
}

export function describeAnswer(card: Card, answer: Answer): string {
  const command = shortCommand(card, ANSWER_COMMAND_LENGTH);
  if (answer.choice === 'deny') return `Denied: ${command}`;
  if (answer.choice === 'once') return `Approved once: ${command}`;
  const covers = shorten(contained(card[answer.choice] ?? ''), MAX_ROW_LENGTH);
  return answer.choice === 'always'
    ? `Always allowed: ${covers}`
    : `Allowed: ${covers}, ${LENGTH_WORDS[answer.length]}`;
}
