import { Flags } from '@oclif/core';
import { CwCommand } from '../cli/command';
import { done, hint } from '../cli/format';
import { hasTerminal } from '../cli/input';
import { offerUnlock } from '../cli/open-vault';
import type { CwError } from '../diagnostics/error';
import type { Api } from '../protocol/api';

type Link = Api['console.link']['result'];

export default class Vault extends CwCommand {
  static override summary = 'Open CmdWarden Vault, the desktop console';
  static override flags = {
    'no-open': Flags.boolean({ description: 'Print its one-time link, and open no browser' }),
    'from-menu': Flags.boolean({
      description: 'Have the agent open it, as the entry in the application menu does',
      exclusive: ['no-open'],
    }),
  };

  async run(): Promise<Partial<Link> & { opened: boolean }> {
    const { flags } = await this.parse(Vault);
    if (flags['from-menu']) return this.showFromMenu();
    const link = await this.link();
    const { desktopSystem } = await import('../platform/desktop');
    const opened = !flags['no-open'] && (await desktopSystem.openBrowser(link.url, process.env)) !== undefined;
    if (opened) this.print(done('Opened CmdWarden Vault.'), hint('No window? `cw vault --no-open` prints a link.'));
    else this.print(link.url);
    if (!opened && (hasTerminal() || !flags['no-open']))
      console.error('Open this link in a browser on this machine. It works once, within five minutes.');
    for (const change of link.changes) console.error(done(change));
    return { ...link, opened };
  }

  private async link(): Promise<Link> {
    await offerUnlock(this.paths);
    return this.call('console.link', {});
  }

  /** A menu shows no standard error. */
  private async showFromMenu(): Promise<{ opened: boolean }> {
    await this.call('console.show', {}).catch(async (error: CwError) => {
      const { desktopSystem } = await import('../platform/desktop');
      await desktopSystem.tell('CmdWarden Vault did not open', `Run \`cw vault\` in a terminal: ${error.message}.`);
      throw error;
    });
    return { opened: true };
  }
}
