import { thisBuild } from '../../src/cli/build';
import { CwError } from '../../src/diagnostics/error';
import { commandLine } from '../../src/diagnostics/printable';
import { nameFor } from '../../src/env/import';
import { ensureRunner } from '../../src/harnesses/install';
import { profileNamed } from '../../src/harnesses/lookup';
import { guardedHarness } from '../../src/launcher/guarded';
import { platform } from '../../src/platform';
import type { GuardApi, GuardedVariable } from '../../src/protocol/guard';
import type { NewSecret } from '../../src/secrets/types';
import type { Call, Topic } from '../call';
import { noteGuarded } from '../guard/own-token';
import { addRunRules, dropEndedRules } from '../guard/rules';
import { injectRule } from '../inject/rule';
import { administrativeRequest, isPersonsOwnCommand } from '../pipeline';
import { harnessFolders } from '../runs/private-folder';
import { listOf, none, shape, text, words } from './checks';
import { withProjects } from '../secrets/rule-projects';
import { authorizeOrEnrol, enrol, firstTerminal } from './enrolment';

type Start = GuardApi['guard.start'];

const MAX_VARIABLES = 1000;
/** Stands for a secret that cannot serve: no variable holds a NUL. */
const TAKEN = '\0';

/** A secret that is there already is used where it fits, and is never changed. */
function chooseNames(
  call: Call,
  given: Start['params']['secrets'],
): { variables: GuardedVariable[]; added: NewSecret[] } {
  const { named } = call.agent.store.vault;
  const added = new Map<string, NewSecret>();
  const variables = given.map(({ variable, value, hosts }): GuardedVariable => {
    const heldBy = (name: string): string | undefined => {
      const held = named.find(name, call.cwd);
      if (!held) return added.has(name) ? TAKEN : undefined;
      return held.kind === 'value' && hosts.every((host) => held.hosts.includes(host)) ? named.stored(held) : TAKEN;
    };
    const name = nameFor(variable, value, heldBy);
    const held = named.find(name, call.cwd);
    if (!held) added.set(name, { name, value, hosts });
    return { variable, name, hosts: held?.hosts ?? hosts };
  });
  return { variables, added: [...added.values()] };
}

async function start(call: Call, { harness, secrets, allowed }: Start['params']): Promise<Start['result']> {
  const { agent, caller, cwd } = call;
  if (agent.store.obstacle) throw agent.store.obstacle;
  if (secrets.length > MAX_VARIABLES) throw new CwError('CW_LIMIT', `over ${MAX_VARIABLES} variables hold credentials`);
  const { id, name } = profileNamed(harness);
  const key = `harness:${id}`;
  const enrols = !agent.launchers.kindOf(key) && (isPersonsOwnCommand(call) || firstTerminal(call) !== undefined);
  const terms = { effect: 'allow' as const, tool: 'inject', launcher: key, secret: '' };
  const rules =
    secrets.length > 0 ? await Promise.all(allowed.map((command) => injectRule(call, { ...terms, command }))) : [];
  const isNew = chooseNames(call, secrets).added.length > 0;
  if (isNew || enrols || rules.length > 0) {
    const stored = secrets.map(({ variable, hosts }) => [variable, ...hosts].join(' '));
    const args = ['run', id, ...allowed.flatMap((command) => ['--allow-command', commandLine(command)])];
    const why = `starts ${name} guarded${stored.length > 0 ? `, and stores ${stored.join(', ')}` : ''}`;
    const unshown = secrets.map(({ value }) => value);
    await authorizeOrEnrol({ ...administrativeRequest(call, args, why), loosens: enrols || rules.length > 0, unshown });
  }

  const { vault } = agent.store;
  // A name may have been taken while a card waited.
  const { variables, added } = chooseNames(call, secrets);
  if (added.length > 0) vault.named.save(added);
  noteGuarded(
    vault,
    variables.map((each) => vault.named.resolve(each.name, cwd)),
  );
  if (enrols) enrol(agent, key, 'ai-harness');
  dropEndedRules(agent);
  const secret = variables.map((each) => each.name).join();
  addRunRules(
    agent,
    caller.chain[0],
    rules.map((rule) => withProjects(call, { ...rule, secret })),
  );
  ensureRunner({ paths: agent.paths, build: thisBuild() });
  const socket = await agent.broker.openGhChannel();
  agent.launchers.markAhead(key, caller.chain[0]);
  return { variables, socket, ...harnessFolders(call) };
}

export const topic: Topic<keyof GuardApi> = {
  checks: {
    'guard.start': shape({
      harness: text,
      secrets: listOf(shape({ variable: text, value: text, hosts: words })),
      allowed: listOf(words),
    }),
    'guard.status': none,
  },
  methods: {
    'guard.start': start,
    'guard.status'({ caller, env }) {
      // A harness may hide its own environment, and is then known by its name.
      const found = caller.chain.map(
        ({ pid, program }) =>
          program.harness && (guardedHarness(platform.image(pid).env, pid) ?? guardedHarness(env, pid)),
      );
      return { harness: found.find(Boolean)?.id ?? null };
    },
  },
};
