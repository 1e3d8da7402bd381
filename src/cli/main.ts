import { basename } from 'node:path';
import { Config, run, settings } from '@oclif/core';
import { name, description, oclif, version } from '../../package.json';
import { errnoOf, toCwError } from '../diagnostics/error';
import { platform } from '../platform';
import { thisBuild } from './build';
import { overview } from './overview';
import { becomeRunner } from './runner';
import { assertKnownCommand } from './usage';

export { COMMANDS } from 'cw:commands';

/** `dist` stands alone, so oclif gets its settings from the bundle, with `dist` as the root. */
export function oclifOptions() {
  const commands = { ...oclif.commands, strategy: 'explicit' as const, target: basename(oclif.commands.target) };
  const pjson = { name, version, description, oclif: { ...oclif, topicSeparator: ' ' as const, commands } };
  return { root: thisBuild().dir, pjson, userPlugins: false, devPlugins: false };
}

function report(error: unknown): void {
  const { text, exitStatus } = toCwError(error);
  process.stderr.write(text);
  process.exitCode = exitStatus;
}

export async function main(typed: string[]): Promise<void> {
  process.env = platform.environment(process.env);
  settings.enableAutoTranspile = false;
  process.stdout.prependListener('error', (error) => {
    // A reader that has seen enough, such as `head`, is no fault.
    if (errnoOf(error) !== 'EPIPE') report(error);
    process.exit();
  });
  process.stderr.on('error', () => undefined);
  const isVersion = /^(version|-v|-V)$/.test(typed.join(' '));
  const argv = isVersion ? ['--version'] : typed[0] === 'help' ? [...typed.slice(1), '--help'] : typed;
  try {
    // It needs nothing of oclif, which takes longer to load than the command to run.
    if (argv[0] === 'inject' && argv.includes('--') && !argv.slice(0, argv.indexOf('--')).includes('--help'))
      becomeRunner('inject', argv.slice(1));
    const config = await Config.load(oclifOptions());
    if (/^(--help|-h)?$/.test(argv.join(' ')))
      return void process.stdout.write(`${overview(config.commandIDs).join('\n')}\n`);
    assertKnownCommand(config, argv);
    await run(argv, config);
  } catch (error) {
    report(error);
  }
}
