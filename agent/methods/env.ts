import { resolve } from 'node:path';
import { thisBuild } from '../../src/cli/build';
import { CwError } from '../../src/diagnostics/error';
import { formatNameOf } from '../../src/env/formats/format';
import { type ImportContext, importFile, nameFor } from '../../src/env/import';
import { importsIn } from '../../src/env/record';
import { restoreImportedFiles, undoImport } from '../../src/env/undo';
import type { EnvApi } from '../../src/protocol/env';
import { realPath } from '../../src/scan/known-files';
import type { NewSecret } from '../../src/secrets/types';
import type { Call, Topic } from '../call';
import { canaryRecords } from '../canary/records';
import { administrativeRequest, authorize } from '../pipeline';
import { listOf, shape, text, words } from './checks';
import { authorizeOrEnrol } from './enrolment';

const MAX_KEPT = 1000;

const contextOf = ({ agent }: Call): ImportContext => ({ vault: agent.store.vault, paths: agent.paths });

export const topic: Topic<keyof EnvApi> = {
  checks: {
    'env.import': shape({ path: text, keys: words }),
    'env.undo': shape({}, { path: text }),
    'env.keep': shape({ secrets: listOf(shape({ name: text, value: text })) }),
  },

  methods: {
    async 'env.import'(call, params) {
      const path = resolve(call.cwd, params.path);
      const args = ['env', 'import', path, ...params.keys.flatMap((key) => ['--only', key])];
      await authorizeOrEnrol(administrativeRequest(call, args, 'moves secrets from a file into the vault'));
      if (formatNameOf(path) === 'harness-config')
        (await import('../../src/harnesses/install')).ensureRunner({ paths: call.agent.paths, build: thisBuild() });
      const canaries = canaryRecords(call.agent.store.vault).canaries.map(({ value }) => value);
      return importFile(contextOf(call), path, params.keys, canaries);
    },

    async 'env.undo'(call, params) {
      const path = params.path === undefined ? undefined : realPath(resolve(call.cwd, params.path));
      const entry = () => importsIn(call.agent.store.vault)[path ?? ''];
      const never = new CwError('CW_USAGE', `${path} was not imported`, '`cw env undo --all` undoes every import.');
      if (path && !entry()) throw never;
      const why = 'writes secrets from the vault into a file, in plain text';
      await authorize(administrativeRequest(call, ['env', 'undo', path ?? '--all'], why, true));
      if (!path) return restoreImportedFiles(contextOf(call));
      const imported = entry();
      if (!imported) throw never;
      const files = [await undoImport(contextOf(call), path, imported)];
      return { files, failed: entry() ? [path] : [] };
    },

    async 'env.keep'(call, { secrets }) {
      if (secrets.length > MAX_KEPT) throw new CwError('CW_LIMIT', `the text holds more than ${MAX_KEPT} secrets`);
      const why = `saves secrets from a text: ${secrets.map(({ name }) => name).join(', ')}`;
      const unshown = secrets.flatMap(({ name, value }) => [name, value]);
      await authorizeOrEnrol({ ...administrativeRequest(call, ['scan', '-'], why.slice(0, 200)), unshown });
      const { named } = call.agent.store.vault;
      const added = new Map<string, NewSecret>();
      const heldBy = (name: string): string | undefined => {
        const held = named.find(name, call.cwd);
        return added.get(name)?.value ?? (held && named.stored(held));
      };
      const names = secrets.map(({ name: wanted, value }) => {
        const name = nameFor(wanted, value, heldBy);
        if (heldBy(name) === undefined) added.set(name, { name, value });
        return name;
      });
      named.save([...added.values()]);
      return { names };
    },
  },
};
