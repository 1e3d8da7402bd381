import { Flags } from '@oclif/core';
import { CwCommand } from '../../cli/command';
import { done } from '../../cli/format';
import { confirm, hasTerminal } from '../../cli/input';
import { PASSPHRASE_PROMPT, readPassphrase } from '../../cli/open-vault';
import { CwError } from '../../diagnostics/error';
import { LAUNCHER_KINDS } from '../../policy/types';
import type { Api } from '../../protocol/api';

export default class PolicyEnroll extends CwCommand {
  static override summary = 'Enrol this launcher, or another, as a terminal, an AI harness or an app';
  static override usage = 'policy enroll --kind KIND [--key KEY] [--recover [--stdin]]';
  static override examples = ['cw policy enroll --kind ai-harness', 'cw policy enroll --kind terminal --recover'];
  static override flags = {
    kind: Flags.option({ description: 'What the launcher is', options: LAUNCHER_KINDS, required: true })(),
    key: Flags.string({ description: 'Enrol this launcher instead of yours', helpValue: 'KEY' }),
    account: Flags.string({
      description: "On Windows: let the harness's sandbox account reach the agent, as that harness",
      helpValue: 'NAME',
      exclusive: ['recover'],
    }),
    recover: Flags.boolean({ description: 'With no enrolled terminal left: use the passphrase or recovery code' }),
    stdin: Flags.boolean({ description: 'Read that secret from standard input', dependsOn: ['recover'] }),
  };

  async run(): Promise<Api['policy.enroll']['result']> {
    const { flags } = await this.parse(PolicyEnroll);
    if (flags.account !== undefined) return this.enrolAccount(flags.account, flags.kind, flags.key);
    if (flags.kind !== 'terminal' && !flags.key && hasTerminal()) await this.confirmIfTerminal(flags.kind);
    const passphrase = flags.recover
      ? await readPassphrase(PASSPHRASE_PROMPT, { stdin: flags.stdin, isNew: false })
      : undefined;
    const enrolled = await this.call('policy.enroll', { kind: flags.kind, key: flags.key, passphrase });
    this.print(done(`Enrolled ${enrolled.key} as ${enrolled.kind}.`));
    return enrolled;
  }

  private async enrolAccount(account: string, kind: string, key?: string): Promise<Api['policy.enroll']['result']> {
    if (kind !== 'ai-harness')
      throw new CwError('CW_USAGE', `a sandbox account is never enrolled as ${kind}`, 'Give --kind ai-harness.');
    const enrolled = await this.call('accounts.enroll', { account, key });
    this.print(done(`Enrolled the account ${enrolled.account}. Its commands count as ${enrolled.key}.`));
    return { ...enrolled, kind };
  }

  /** Typed in the wrong window, it would leave the person with nowhere to answer a card. */
  private async confirmIfTerminal(wanted: string): Promise<void> {
    const { key, kind } = await this.call('whoami', {});
    if (kind !== 'terminal') return;
    if (await confirm(`${key} is your terminal. As ${wanted} it could no longer answer cards. Go on?`)) return;
    const fix = 'Run this inside the program that you mean, or name it with --key. `cw whoami` there shows its key.';
    throw new CwError('CW_USAGE', 'nothing was enrolled', fix);
  }
}
