import { Flags } from '@oclif/core';
import { CwCommand } from '../../cli/command';
import { done } from '../../cli/format';
import { hasTerminal, promptSecret, secretFromStdin } from '../../cli/input';
import { PASSPHRASE_PROMPT } from '../../cli/open-vault';
import { CwError } from '../../diagnostics/error';
import { LAUNCHER_KINDS } from '../../policy/types';
import type { Api } from '../../protocol/api';

function recoverySecret(fromStdin: boolean): Promise<string> {
  if (fromStdin) return secretFromStdin(PASSPHRASE_PROMPT);
  if (hasTerminal()) return promptSecret(PASSPHRASE_PROMPT);
  throw new CwError('CW_USAGE', 'there is no terminal to ask for the passphrase on', 'Pipe it in, and add --stdin.');
}

export default class PolicyEnroll extends CwCommand {
  static override summary = 'Enrol this launcher, or another, as a terminal, an AI harness or an app';
  static override examples = ['cw policy enroll --kind ai-harness', 'cw policy enroll --kind terminal --recover'];
  static override flags = {
    kind: Flags.option({ description: 'What the launcher is', options: LAUNCHER_KINDS, required: true })(),
    key: Flags.string({ description: 'Enrol this launcher instead of yours', helpValue: 'KEY' }),
    recover: Flags.boolean({ description: 'With no enrolled terminal left: use the passphrase or recovery code' }),
    stdin: Flags.boolean({ description: 'Read that secret from standard input', dependsOn: ['recover'] }),
  };

  async run(): Promise<Api['policy.enroll']['result']> {
    const { flags } = await this.parse(PolicyEnroll);
    const passphrase = flags.recover ? await recoverySecret(flags.stdin) : undefined;
    const enrolled = await this.call('policy.enroll', { kind: flags.kind, key: flags.key, passphrase });
    this.print(done(`Enrolled ${enrolled.key} as ${enrolled.kind}.`));
    return enrolled;
  }
}
