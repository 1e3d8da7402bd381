import { randomBytes } from 'node:crypto';
import { realpathSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { CommandClass } from '../../src/classify/types';
import { toJson } from '../../src/cli/format';
import { attempt, CwError } from '../../src/diagnostics/error';
import { printable } from '../../src/diagnostics/printable';
import { PRINT_FORMATS, type PrintFormat, type SecretsApi } from '../../src/protocol/secrets';
import { referencedName } from '../../src/secrets/reference';
import { type NewSecret, SECRET_KINDS, type SecretId, targetOfSecrets } from '../../src/secrets/types';
import { assertStorable, canonicalBindings } from '../../src/secrets/validate';
import type { Call, Topic } from '../call';
import { administrativeRequest, authorize, type Request } from '../pipeline';
import { release } from '../secrets/release';
import { flag, listOf, none, oneOf, shape, text, words } from './checks';
import { authorizeOrEnrol } from './enrolment';

const GENERATED_BYTES = 32;

type Read = SecretsApi['secrets.read']['result'];

/** A look into the vault, which levels and rules decide. */
function lookRequest(call: Call, args: string[], commandClass: CommandClass, why: string, used?: SecretId): Request {
  const { inspection } = administrativeRequest(call, args, why);
  const target = () => Promise.resolve(used ? targetOfSecrets([used]) : {});
  return { call, tool: 'cw', args, inspection: { ...inspection, class: commandClass, target } };
}

function projectFolder({ cwd }: Call, given: string): string {
  const folder = attempt(() => realpathSync(resolve(cwd, given)));
  if (folder && statSync(folder).isDirectory()) return folder;
  throw new CwError('CW_USAGE', `the project ${given} is not a folder`, 'Give the folder that the name belongs to.');
}

async function prepare(call: Call, given: NewSecret): Promise<NewSecret> {
  const project = given.project === undefined ? undefined : projectFolder(call, given.project);
  // A renewed value goes where the old one went.
  const replaced = given.hosts ? undefined : call.agent.store.vault.named.get({ name: given.name, project });
  const secret = { ...given, project, ...canonicalBindings(replaced ?? given) };
  assertStorable(secret);
  if (secret.kind === 'totp') (await import('../../src/secrets/totp')).totpCode(secret.value);
  return secret;
}

/** All that the person approves, as `cw save` takes it. */
function saveWords({ name, project, kind = 'value', hosts, headers, queryFields, bodyFields }: NewSecret): string[] {
  const flags = {
    project: project ? [project] : [],
    host: hosts,
    header: headers,
    query: queryFields,
    field: bodyFields,
  };
  const values = Object.entries(flags).flatMap(([option, all = []]) => all.flatMap((one) => [`--${option}`, one]));
  return [name, ...(kind === 'totp' ? ['--totp'] : []), ...values];
}

function assertFree({ agent }: Call, secrets: NewSecret[]): void {
  const taken = secrets.find((secret) => agent.store.vault.named.get(secret));
  if (taken) throw new CwError('CW_EXISTS', `there is a secret named ${taken.name} already`);
}

async function read(call: Call, typed: string): Promise<Read> {
  const name = referencedName(typed) ?? typed;
  const secret = call.agent.store.vault.named.resolve(name, call.cwd);
  await authorize(lookRequest(call, ['read', name], 'reveal', `prints the value of ${name}`, secret));
  return { name, value: await release(call, secret) };
}

const PRINTERS: Record<PrintFormat, (read: Read) => string> = {
  bare: ({ value }) => value,
  line: ({ value }) => `${value}\n`,
  json: (read) => `${toJson(read, 2)}\n`,
  terminal: ({ value }) => `${value.replace(/[^\n\t]+/g, printable)}\n`,
};

export const topic: Topic<keyof SecretsApi> = {
  checks: {
    'secrets.save': shape(
      {
        secrets: listOf(
          shape(
            { name: text, value: text },
            {
              project: text,
              kind: oneOf(SECRET_KINDS),
              hosts: words,
              headers: words,
              queryFields: words,
              bodyFields: words,
            },
          ),
        ),
      },
      { force: flag, generate: flag },
    ),
    'secrets.delete': shape({ name: text }, { project: text, global: flag }),
    'secrets.bind': shape({ name: text, hosts: words }, { project: text }),
    'secrets.list': none,
    'secrets.read': shape({ name: text }),
    'secrets.print': shape({ name: text, format: oneOf(PRINT_FORMATS) }),
  },

  methods: {
    async 'secrets.save'(call, { secrets: given, force, generate }) {
      const { agent } = call;
      const valued = given.map((secret) =>
        generate ? { ...secret, value: randomBytes(GENERATED_BYTES).toString('hex') } : secret,
      );
      const secrets = await Promise.all(valued.map((secret) => prepare(call, secret)));
      if (!force) assertFree(call, secrets);
      const args = [
        'save',
        ...secrets.flatMap(saveWords),
        ...(generate ? ['--generate'] : []),
        ...(force ? ['--force'] : []),
      ];
      const why = force ? 'saves a secret, over any of that name' : 'saves a new secret';
      const unshown = generate ? undefined : secrets.map(({ value }) => value);
      const enrolled = await authorizeOrEnrol({ ...administrativeRequest(call, args, why), unshown });
      // Another command may have taken the name while the card waited.
      if (!force) assertFree(call, secrets);
      const saved = agent.store.vault.named.save(secrets);
      if (saved.some(({ kind }) => kind === 'op')) (await import('../secrets/one-password')).learnOnePassword(call);
      return { saved, enrolled };
    },

    async 'secrets.delete'(call, { name, project, global }) {
      const { named } = call.agent.store.vault;
      const folder = project === undefined ? undefined : resolve(call.cwd, project);
      const exact = folder && (attempt(() => realpathSync(folder)) ?? folder);
      const secret = global || exact ? named.get({ name, project: exact }) : named.resolve(name, call.cwd);
      if (!secret) throw new CwError('CW_NO_SECRET', `there is no ${exact ? `${name} in ${exact}` : `global ${name}`}`);
      const args = ['delete', name, ...(secret.project ? ['--project', secret.project] : [])];
      await authorize(administrativeRequest(call, args, 'deletes a secret for good'));
      call.agent.store.vault.named.delete([secret]);
      return secret;
    },

    async 'secrets.bind'(call, { hosts: given, ...id }) {
      const { hosts } = canonicalBindings({ hosts: given });
      const loosens = hosts.some((host) => !call.agent.store.vault.named.get(id)?.hosts.includes(host));
      const args = ['bind', ...saveWords({ ...id, hosts, value: '' })];
      await authorize({ ...administrativeRequest(call, args, 'changes the hosts that a secret may go to'), loosens });
      return call.agent.store.vault.named.rebind(id, hosts);
    },

    async 'secrets.list'(call) {
      const { store } = call.agent;
      if (store.state === 'absent' || store.vault.named.all().length === 0) return [];
      await authorize(lookRequest(call, ['secrets'], 'read', "lists the secrets' names"));
      return store.vault.named.list();
    },

    'secrets.read': (call, { name }) => read(call, name),

    async 'secrets.print'(call, { name, format }) {
      return { output: PRINTERS[format](await read(call, name)) };
    },
  },
};
