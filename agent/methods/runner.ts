import { classify } from '../../src/classify/classify';
import { packFor } from '../../src/classify/packs';
import type { RunnerApi } from '../../src/protocol/runner';
import type { Handlers } from '../call';
import { credentialHelper } from '../runs/credential-helper';
import { runCommand } from '../runs/run-command';
import { toolHelper } from '../tools';
import { type KeyringWait, withKeyringWait } from './keyring-wait';

/** A local command runs with the vault locked too. */
async function briefIfLocal({ tool, args }: RunnerApi['run']['params']): Promise<KeyringWait> {
  const pack = packFor(tool);
  return pack && (await classify(pack, args)).class === 'local' ? 'brief' : 'full';
}

export const runnerMethods: Handlers<keyof RunnerApi> = {
  run: withKeyringWait(briefIfLocal, runCommand),
  credential: credentialHelper,
  helper: toolHelper,
};
