import { Flags } from '@oclif/core';
import { CwCommand, word } from '../cli/command';
import { done, hint } from '../cli/format';
import { confirm, hasTerminal, readSecret } from '../cli/input';
import { ensureVault } from '../cli/open-vault';
import { describeHosts, describeId, shortValueWarning } from '../cli/secrets';
import { CwError } from '../diagnostics/error';
import type { SecretsApi } from '../protocol/secrets';
import { assertSecretName, referenceTo } from '../secrets/reference';
import { MAX_VALUE_BYTES, type NamedSecret, type NewSecret } from '../secrets/types';
import { canonicalBindings } from '../secrets/validate';

type Saving = SecretsApi['secrets.save'];

/** With room for a byte order mark and a line ending. */
const MAX_INPUT_BYTES = MAX_VALUE_BYTES + 5;
const many = { multiple: true, multipleNonGreedy: true, delimiter: ',', helpValue: 'NAME' } as const;

export default class Save extends CwCommand {
  static override summary = 'Save a secret in the vault, from a prompt or standard input';
  static override description = 'A value such as op://vault/item/field is read from 1Password whenever it is used.';
  static override examples = ['cw save API_TOKEN --host api.example.com', 'cw save DEPLOY_KEY --exact < key.pem'];
  // oclif would repeat a value that was typed after the name.
  static override strict = false;
  static override args = { name: word('Letters, digits and underscores, as for a variable') };
  static override flags = {
    generate: Flags.boolean({ description: 'Make up a random value of 64 hex digits', exclusive: ['totp', 'exact'] }),
    exact: Flags.boolean({ description: "Keep standard input's last line ending and byte order mark" }),
    totp: Flags.boolean({ description: 'The value is a TOTP seed, and each use gets the code of the moment' }),
    force: Flags.boolean({ description: 'Replace a secret of that name without asking' }),
    project: Flags.string({ description: 'The name holds only in and below this folder', helpValue: 'DIR' }),
    host: Flags.string({ ...many, description: 'Let the proxy send it to this host', helpValue: 'HOST' }),
    header: Flags.string({ ...many, description: 'Also in this header, beside those for authentication' }),
    query: Flags.string({ ...many, description: 'Also in this query field' }),
    field: Flags.string({ ...many, description: 'Also in this field of a form or JSON body' }),
  };

  async run(): Promise<NamedSecret & { warning: string | null }> {
    const { args, argv, flags } = await this.parse(Save);
    const { name } = args;
    assertSecretName(name);
    if (argv.length > 1) {
      const fix = 'Give the value at the prompt or on standard input, since a command line is seen and kept.';
      throw new CwError('CW_USAGE', '`cw save` takes one name, and no value', fix);
    }
    const given = { hosts: flags.host, headers: flags.header, queryFields: flags.query, bodyFields: flags.field };
    const bindings = flags.host && canonicalBindings(given);
    if (!flags.host && (flags.header || flags.query || flags.field)) {
      throw new CwError('CW_USAGE', '--header, --query and --field need a host', 'Add --host HOST.');
    }
    if (hasTerminal()) await ensureVault(this.paths);
    const value = flags.generate ? '' : await valueFor(name, flags.exact);
    const secret: NewSecret = { name, value, project: flags.project, kind: flags.totp ? 'totp' : 'value', ...bindings };
    const { saved, enrolled } = await this.store(secret, flags);
    const [stored] = saved as [NamedSecret];
    const warning = flags.generate ? null : shortValueWarning(name, value);
    if (warning) process.stderr.write(`CmdWarden: ${warning}\n`);
    this.print(
      ...(enrolled ? [done(`Enrolled ${enrolled} as your terminal.`)] : []),
      done(`Saved ${describeId(stored)}${stored.hosts.length > 0 ? ` for ${describeHosts(stored)}` : ''}.`),
      hint(`Use it: cw inject +${name} -- COMMAND`),
      ...(stored.hosts.length > 0 ? [hint(`Or send ${referenceTo(name)} through the proxy: cw proxy env`)] : []),
    );
    return { ...stored, warning };
  }

  private async store(
    secret: NewSecret,
    { force, generate }: Omit<Saving['params'], 'secrets'>,
  ): Promise<Saving['result']> {
    try {
      return await this.call('secrets.save', { secrets: [secret], force, generate });
    } catch (error) {
      const isTaken = (error as CwError).code === 'CW_EXISTS';
      if (isTaken && (await confirm(`${secret.name} exists. Replace its value for good?`)))
        return this.store(secret, { force: true, generate });
      throw error;
    }
  }
}

async function valueFor(name: string, exact: boolean): Promise<string> {
  if (!process.stdin.isTTY) return readSecret(process.stdin, { maxBytes: MAX_INPUT_BYTES, exact });
  return (await import('../ui/value-prompt')).askValue(`Value of ${name} (hidden):`);
}
