import { Flags } from '@oclif/core';
import { CwCommand, word } from '../cli/command';
import { becomeRunner } from '../cli/runner';
import type { PrintFormat } from '../protocol/secrets';

export default class Read extends CwCommand {
  static override summary = "Print a secret's value, once the person approves";
  static override args = { name: word("The secret's name, or its cw:// reference") };
  static override flags = { 'no-newline': Flags.boolean({ char: 'n', description: 'Add no line ending' }) };

  async run(): Promise<never> {
    const { args, flags } = await this.parse(Read);
    const plain: PrintFormat = process.stdout.isTTY ? 'terminal' : 'line';
    becomeRunner('print', [args.name, this.jsonEnabled() ? 'json' : flags['no-newline'] ? 'bare' : plain]);
  }
}
