import { resolve } from 'node:path';
import { Args, Flags } from '@oclif/core';
import { thisBuild } from '../cli/build';
import { CwCommand } from '../cli/command';
import { toJson } from '../cli/format';
import { ensureVault } from '../cli/open-vault';
import { CwError } from '../diagnostics/error';
import { applyFixes, type FixOutcome } from '../scan/fix';
import { progressBar } from '../scan/progress';
import { fixLines, reportLines } from '../scan/report';
import type { Finding, ScanReport } from '../scan/types';

export default class Scan extends CwCommand {
  static override summary = 'Find credentials that lie in plain text, and name the command that fixes each';
  static override usage = 'scan [PATH...] [--fix] [--json | --sarif]';
  static override examples = ['cw scan', 'cw scan --fix', 'cw scan . --sarif > secrets.sarif', 'cw scan - < notes.txt'];
  static override strict = false;
  static override args = {
    path: Args.string({
      description:
        'Files or folders to scan instead of the usual places; - turns the secrets in standard input into references',
      ignoreStdin: true,
    }),
  };
  static override flags = {
    fix: Flags.boolean({ summary: 'Run the fixes that move a secret into the vault, then scan again' }),
    sarif: Flags.boolean({ summary: 'Print SARIF 2.1.0', exclusive: ['json'] }),
    format: Flags.string({
      summary: 'The same choice, by name',
      options: ['text', 'json', 'sarif'],
      exclusive: ['json', 'sarif'],
    }),
  };

  async run(): Promise<object> {
    const { argv, flags } = await this.parse(Scan);
    const typed = argv as string[];
    const format = flags.sarif ? 'sarif' : (flags.format ?? 'text');
    if (typed.includes('-')) {
      if (typed.length === 1 && format === 'text') return this.filter();
      throw new CwError('CW_USAGE', '- goes with no path, and with no format but --json', 'Use `cw scan - < FILE`.');
    }
    let report = await this.scan(typed);
    const fixes = flags.fix ? await this.fix(report.findings) : undefined;
    if (fixes?.length) report = await this.scan(typed);
    const result = { ...report, fixes };
    if (format === 'text') this.print(...fixLines(fixes ?? []), ...reportLines(report, flags.fix));
    else if (format === 'json') this.print(toJson(result, 2));
    else this.print(toJson((await import('../scan/sarif')).toSarif(report, process.cwd(), this.config.version), 2));
    // A home always has some folder that is closed, but a path that was named must not pass unread.
    if (report.findings.length > 0 || (typed.length > 0 && report.unreadable.length > 0)) process.exitCode = 1;
    return result;
  }

  private async scan(typed: string[]): Promise<ScanReport> {
    const { scan } = await import('../scan/scan');
    const bar = progressBar(process.stderr);
    const request = { paths: typed.map((path) => resolve(path)), cwd: process.cwd(), env: process.env };
    return scan(request, bar.update).finally(bar.end);
  }

  private async fix(findings: Finding[]): Promise<FixOutcome[]> {
    if (findings.some(({ action }) => action)) await ensureVault(this.paths);
    return applyFixes(findings, {
      harden: (tool) => this.call('harden', { tools: [tool], keepLogin: false, build: thisBuild() }),
      importFile: (params) => this.call('env.import', params),
    });
  }

  private async filter(): Promise<object> {
    if (process.stdin.isTTY) process.stderr.write('Paste the text, then press Ctrl-D.\n');
    const { toReferences } = await import('../scan/filter');
    const { text, encoding, secrets } = await toReferences(process.stdin, async (params) => {
      await ensureVault(this.paths);
      return this.call('env.keep', params);
    });
    if (this.jsonEnabled()) return { text, secrets };
    process.stdout.write(Buffer.from(text, encoding));
    for (const { name, what } of secrets) process.stderr.write(`Saved ${name} (${what}) in the vault.\n`);
    return {};
  }
}
