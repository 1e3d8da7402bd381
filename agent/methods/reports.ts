import { queryAudit } from '../../src/audit/query';
import { inspect } from '../../src/classify/inspect';
import { attempt, CwError, toCwError } from '../../src/diagnostics/error';
import type { GitAnswers } from '../../src/git/config';
import type { Explanation, Problem } from '../../src/protocol/api';
import { PROXY_TOOL } from '../../src/proxy/rules';
import type { Agent } from '../agent';
import type { Call, Handlers } from '../call';
import { alarmsOf } from '../canary/alarms';
import { administrativeRequest, decisionFor, isPersonsOwnCommand, record } from '../pipeline';
import { environmentFor } from '../runs/environment';
import { agentsGit } from '../runs/real-tool';
import { excuseSlip } from '../runs/slips';
import { assertKey } from './enrolment';

async function explain(call: Call, [tool = '', ...args]: string[], answers: GitAnswers): Promise<Explanation> {
  const found =
    tool === PROXY_TOOL
      ? (await import('../proxy/request')).inspectWords(args)
      : await inspect({ tool, args, cwd: call.cwd, env: environmentFor(call, tool), answers }, agentsGit(call.agent));
  const inspection = found.isSlip ? await excuseSlip({ call, tool, args, inspection: found }) : found;
  const { decision } = await decisionFor({
    call,
    tool,
    args,
    inspection,
    administrative: inspection.traits.includes('login'),
  });
  return {
    class: inspection.class,
    decision: decision.effect,
    tool,
    command: inspection.command,
    why: inspection.why,
    because: decision.why,
    launcher: call.caller.launcher.key,
    kind: call.caller.launcher.kind,
    level: decision.level,
    rule: decision.rule ?? null,
    target: inspection.class === 'local' ? {} : await inspection.target(),
  };
}

/** The same call, as if another launcher had made it. */
function asLauncher(call: Call, key: string): Call {
  assertKey(key);
  const launcher = { ...call.caller.launcher, key, kind: call.agent.launchers.kindOf(key), host: undefined };
  return { ...call, caller: { chain: [call.caller.chain[0]], launcher, doubted: false } };
}

/** Each fault that the agent can see, with the repair that is safe for it. */
async function faults(agent: Agent): Promise<{ error: CwError; repair?: () => string }[]> {
  const { store, paths, audit } = agent;
  const found: { error: CwError; repair?: () => string }[] = [];
  const vault = store.unlocked;
  if (store.state === 'damaged' || vault?.isOnDisk() === false) {
    const error = vault
      ? new CwError('CW_VAULT_DAMAGED', `${paths.vault} or its copy was changed on disk`)
      : store.obstacle;
    const repair = (): string => (store.restoreVault(), 'restored the vault');
    if (error) found.push({ error, repair: error.code === 'CW_VAULT_DAMAGED' ? repair : undefined });
  }
  if (!vault) return found;
  found.push(...alarmsOf(vault).map((error) => ({ error })));
  for (const error of Object.values(agent.chores.problems)) if (error) found.push({ error });
  if (store.obstacle || !store.isPolicyOnDisk()) {
    found.push({
      error: store.tamperedError,
      repair: () => (store.rewritePolicy(), 'restored the policy from its sealed copy'),
    });
  }
  const { journalProblem, repairJournal } = await import('../../src/harden/journal');
  const error = journalProblem(paths, vault);
  if (error)
    found.push({ error, repair: () => (repairJournal(paths, vault), 'restored the journal from its sealed copy') });
  await audit.verify().catch((cause: unknown) => {
    found.push({ error: toCwError(cause), repair: () => `set the broken audit log aside as ${audit.setAside()}` });
  });
  return found;
}

export const reportMethods: Handlers<'status' | 'whoami' | 'explain' | 'audit' | 'audit.verify' | 'health' | 'repair'> =
  {
    status: ({ agent }) => ({
      running: true,
      pid: process.pid,
      build: agent.build,
      startedAt: agent.startedAt,
      vault: agent.store.state,
      slots: attempt(() => agent.store.slots.map(({ kind }) => kind)) ?? [],
      waiting: agent.gate.cards().filter(({ state }) => state === 'waiting').length,
      rssBytes: process.memoryUsage.rss(),
    }),

    whoami: ({ caller: { chain, launcher } }) => ({
      key: launcher.key,
      kind: launcher.kind,
      name: launcher.name,
      why: launcher.why,
      chain: chain.slice(chain.length > 1 ? 1 : 0).map((process) => ({
        pid: process.pid,
        name: process.program.name,
        program: (process.program.script ?? process.program).key,
        launcher: process === launcher.process,
      })),
    }),

    async explain(call, { commands, key }) {
      const asked = key === undefined ? call : asLauncher(call, key);
      const explanations: Explanation[] = [];
      const answers: GitAnswers = new Map();
      for (const command of commands) explanations.push(await explain(asked, command, answers));
      return explanations;
    },

    audit: ({ agent }, filter) => queryAudit(agent.paths.audit, filter),

    'audit.verify': ({ agent }) => agent.store.vault && agent.audit.verify(),

    async health({ agent }) {
      const { store, gate } = agent;
      const problems = (await faults(agent)).map(({ error: { code, message, fix }, repair }): Problem => ({
        code,
        message,
        fix,
        repairable: Boolean(repair),
      }));
      return {
        problems,
        pins: store.policy.pins,
        logins: [...(store.unlocked?.logins() ?? [])],
        dialog: gate.surfaces.canShowDialog,
      };
    },

    /** Each repair puts back what is sealed, so anyone may ask, except for the one that moves evidence. */
    async repair(call) {
      const allowed = (await faults(call.agent)).filter(
        ({ error }) => error.code !== 'CW_AUDIT_BROKEN' || isPersonsOwnCommand(call),
      );
      const mended = allowed.flatMap(({ repair }) => repair?.() ?? []);
      for (const why of mended)
        record(administrativeRequest(call, ['doctor', '--fix'], why), { by: 'policy', decision: 'allow', why });
      return mended;
    },
  };
