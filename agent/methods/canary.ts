import { resolve } from 'node:path';
import { userHome } from '../../src/common/user-files';
import { CwError } from '../../src/diagnostics/error';
import type { Canary, CanaryApi } from '../../src/protocol/canary';
import { isSecretName } from '../../src/secrets/reference';
import type { Vault } from '../../src/vault/vault';
import type { Call, Topic } from '../call';
import { plant, uproot } from '../canary/plant';
import { canaryRecords, changeCanaryRecords } from '../canary/records';
import { administrativeRequest, authorize } from '../pipeline';
import { none, shape, text } from './checks';

/** Worth stealing by their names, and read by no tool. */
const DEFAULT_FILE = '.secrets.env';
const DEFAULT_NAME = 'GITHUB_ADMIN_TOKEN';

const shown = ({ id, file, name, plantedAt }: Canary): Canary => ({ id, file, name, plantedAt });

/** A harness can read the audit log, so a canary's place goes in `why`, which only the card shows. */
async function permit(call: Call, args: (string | undefined)[], why: string): Promise<Vault> {
  await authorize(administrativeRequest(call, ['canary', ...args.filter((arg) => arg !== undefined)], why));
  return call.agent.store.vault;
}

export const topic: Topic<keyof CanaryApi> = {
  checks: {
    'canary.plant': shape({}, { file: text, name: text }),
    'canary.list': none,
    'canary.clear': shape({}, { key: text }),
    'canary.remove': shape({}, { id: text }),
  },
  methods: {
    async 'canary.plant'(call, { file: given, name = DEFAULT_NAME }) {
      if (!isSecretName(name))
        throw new CwError('CW_USAGE', 'that is not the name of a variable', `Give one such as ${DEFAULT_NAME}.`);
      const file = given === undefined ? resolve(userHome(call.env), DEFAULT_FILE) : resolve(call.cwd, given);
      // Anyone but the person is asked about one file and name, so an approval must not fit another.
      const place = call.caller.launcher.kind === 'terminal' ? [] : [file, '--name', name];
      return shown(plant(await permit(call, ['plant', ...place], `adds a fake ${name} to ${file}`), file, name));
    },

    async 'canary.list'(call) {
      const { canaries, alarms } = canaryRecords(await permit(call, ['list'], 'shows where the canaries are'));
      return { canaries: canaries.map(shown), alarms };
    },

    async 'canary.clear'(call, { key }) {
      const vault = await permit(call, ['clear', key], 'lets a launcher that used a canary work again');
      const { alarms } = canaryRecords(vault);
      const cleared = alarms.filter(({ launcher }) => launcher === (key ?? launcher));
      if (key !== undefined && cleared.length === 0)
        throw new CwError('CW_USAGE', `${key} is not blocked`, 'See `cw canary list`.');
      changeCanaryRecords(vault, { alarms: alarms.filter((alarm) => !cleared.includes(alarm)) });
      return cleared;
    },

    async 'canary.remove'(call, { id }) {
      const vault = await permit(call, ['remove', id], 'takes canaries out of their files');
      const removed = canaryRecords(vault).canaries.filter((canary) => canary.id === (id ?? canary.id));
      if (id !== undefined && removed.length === 0)
        throw new CwError('CW_USAGE', `there is no canary ${id}`, 'See `cw canary list`.');
      for (const canary of removed.toReversed()) uproot(vault, canary);
      return removed.map(shown);
    },
  },
};
