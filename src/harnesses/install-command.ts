import { Flags } from '@oclif/core';
import { thisBuild } from '../cli/build';
import { CwCommand, word } from '../cli/command';
import { hardenReport } from '../cli/reports';
import { commandLine } from '../diagnostics/printable';
import type { InstallContext, InstallReport } from './install';

export const HARNESS_NAMES = { harness: word('One or more names from `cw harness list`') };
export const PROJECT_FLAG = {
  project: Flags.boolean({ summary: "Use the settings of the project in this folder, not the user's" }),
};

/** The base of the commands that edit harnesses' files. */
export abstract class InstallCommand extends CwCommand {
  protected get context(): InstallContext {
    return { paths: this.paths, env: process.env, build: thisBuild() };
  }

  /** Prints the report, and as its undo this command with the other verb. */
  protected show(report: InstallReport, opposite: string): InstallReport {
    const [topic = ''] = this.id?.split(':') ?? [];
    const undo = ['cw', topic, opposite, ...this.argv.filter((arg) => arg !== '--sandbox')];
    this.print(...hardenReport({ ...report, tools: [] }, commandLine(undo)));
    return report;
  }
}
