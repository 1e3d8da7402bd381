import { description } from '../../package.json';
import { hint, paint, table } from './format';

/** In the order in which a new user needs them. Each line fits 80 columns. */
const GROUPS: Record<string, Record<string, string>> = {
  'Start here': {
    try: 'Take a one-minute tour in a throwaway home',
    setup: 'Protect the tools and AI harnesses on this machine',
    doctor: 'Check that all is well, and name each fix',
    unlock: 'Open the vault after a restart',
    uninstall: 'Put everything back',
  },
  'Every day': {
    gate: 'Answer requests as they come',
    approve: 'Let one request through',
    audit: 'See what was asked and decided',
    explain: 'See what a command would do, without running it',
    policy: 'Change what each terminal or harness may do',
    run: 'Start an AI harness guarded and confined',
    vault: 'Open the desktop console',
  },
  Secrets: {
    scan: 'Find credentials that lie in plain text',
    env: "Move a .env file's secrets into the vault",
    save: 'Save one secret',
    inject: 'Run a command with secrets, masked in its output',
  },
};

/** `cw --help`. Every command that is in no group is named under "More". */
export function overview(commandIds: string[]): string[] {
  const described = Object.values(GROUPS).flatMap(Object.keys);
  const width = Math.max(...described.map(({ length }) => length));
  const others = [...new Set(commandIds.map((id) => id.replace(/:.*/, '')))].filter((id) => !described.includes(id));
  const more =
    others
      .sort()
      .join(', ')
      .match(/\S.{0,76}(?= |$)/g) ?? [];
  const groups = Object.entries(GROUPS).flatMap(([title, commands]) => [
    '',
    paint('bold', title),
    ...table(
      Object.entries(commands).map(([name, text]) => [{ text: name.padEnd(width), style: 'cyan' }, text]),
      '  ',
    ),
  ]);
  return [
    description,
    ...groups,
    '',
    paint('bold', 'More'),
    ...more.map((line) => `  ${line}`),
    '',
    hint('Usage: cw COMMAND. `cw COMMAND --help` describes one.'),
  ];
}
