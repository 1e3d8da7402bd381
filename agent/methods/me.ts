import { CwError } from '../../src/diagnostics/error';
import { shellKey } from '../../src/launcher/choose';
import { isAlive } from '../../src/platform';
import type { Handlers } from '../call';
import { isAgent } from '../identity/launchers';
import { administrativeRequest, authorize, record } from '../pipeline';
import { enrol } from './enrolment';
import { BY_PASSPHRASE, openWithPassphrase } from './vault';

function hasEnded(key: string): boolean {
  const [, pid, start] = /^shell:(\d+)-(\d+)$/.exec(key) ?? [];
  return pid !== undefined && !isAlive({ pid: Number(pid), start: Number(start) });
}

export const meMethods: Handlers<'me'> = {
  async me(call, { passphrase }) {
    const { agent, caller } = call;
    if (isAgent(caller.launcher)) {
      const fix = 'A shell of an AI harness is never a terminal. Do not work around the gate.';
      throw new CwError('CW_POLICY', `this shell belongs to ${caller.launcher.name}`, fix);
    }
    const shell = caller.chain.slice(1).find(({ program }) => program.role !== 'wrapper');
    if (!shell?.program.interactive) {
      throw new CwError(
        'CW_USAGE',
        'this was not typed in an interactive shell',
        'Type `cw me` at the prompt of that shell.',
      );
    }
    const key = shellKey(shell);
    const request = administrativeRequest(
      call,
      ['me', key],
      `makes one ${shell.program.name} a terminal until it exits`,
    );
    if (passphrase === undefined) await authorize(request);
    else {
      await openWithPassphrase(request, passphrase);
      record(request, BY_PASSPHRASE);
    }
    agent.store.changePolicy(({ launchers }) =>
      Object.keys(launchers)
        .filter(hasEnded)
        .forEach((ended) => delete launchers[ended]),
    );
    enrol(agent, key, 'terminal');
    return { key, shell: shell.program.name, pid: shell.pid };
  },
};
