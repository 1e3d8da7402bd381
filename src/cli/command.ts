import { Args, Command, type Interfaces } from '@oclif/core';
import { homeFromEnvironment } from '../home/paths';
import type { Api } from '../protocol/api';
import { call } from './client';
import { toJson } from './format';
import { toUsageError } from './usage';

/** oclif would fill a missing argument from standard input, which may hold a secret or never end. */
export function word(description: string, options?: readonly string[]) {
  return Args.string({ description, options: options && [...options], required: true, ignoreStdin: true });
}

/** The base of every command. What `run` returns is its `--json` output, and what it throws goes to standard error. */
export abstract class CwCommand extends Command {
  static override enableJsonFlag = true;

  protected readonly paths = homeFromEnvironment();

  protected call<M extends keyof Api>(method: M, params: Api[M]['params']): Promise<Api[M]['result']> {
    return call(this.paths, method, params);
  }

  /** Prints nothing under `--json`. The lines are written as they are: escape foreign text first. */
  protected print(...lines: string[]): void {
    if (!this.jsonEnabled()) process.stdout.write(`${lines.join('\n')}\n`);
  }

  protected override logJson(value: unknown): void {
    process.stdout.write(`${toJson(value, 2)}\n`);
  }

  protected override async parse<F extends object, B extends object, A extends object>(
    options?: Interfaces.Input<F, B, A>,
    argv?: string[],
  ): Promise<Interfaces.ParserOutput<F, B, A>> {
    return super.parse(options, argv).catch((error: Error) => {
      throw toUsageError(error, this.id ?? '', [...Object.keys(options?.flags ?? {}), 'json']);
    });
  }

  protected override catch(error: Error): Promise<never> {
    return Promise.reject(error);
  }
}
