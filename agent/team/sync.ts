import { createHash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { canonicalCommand } from '../../src/classify/packs';
import type { Rule, TeamPolicy } from '../../src/policy/types';
import { badTeamPolicy, parsePolicyFile, POLICY_FILE, type PolicyFile } from '../../src/team/policy-file';
import { fingerprintOf, signerOf } from '../../src/team/signature';
import type { Agent } from '../agent';
import { makePrivateFolder } from '../runs/private-folder';
import { fetchPolicy } from './fetch-policy';

let lastInTurn: Promise<unknown> = Promise.resolve();

function ruleOf({ name, ...terms }: PolicyFile['rules'][number]): Rule {
  const tool = terms.tool === '*' ? undefined : terms.tool;
  const known = tool && terms.command && canonicalCommand(tool, terms.command);
  return { id: `team:${name}`, ...terms, tool, command: known ? known.command : terms.command };
}

/**
 * The policy that a repository holds now, once it is known to be signed and no older than the one in force.
 * The first one names its own signers, and `signer` is the fingerprint of the one that the person expects.
 */
async function verifiedPolicy(agent: Agent, url: string, signer: string | undefined): Promise<TeamPolicy> {
  const { team } = agent.store.policy;
  const held = team?.url === url ? team : undefined;
  const folder = makePrivateFolder(agent.paths);
  try {
    const signed = await fetchPolicy(agent, url, folder);
    const { version, signers, rules } = parsePolicyFile(signed.content);
    const trusted = signer ? signers.filter((key) => fingerprintOf(key) === signer) : (held?.signers ?? signers);
    const signedBy = await signerOf(signed, trusted, { folder, path: agent.desktop.dialogEnv.PATH });
    if (!signedBy) {
      const whom = signer ?? (held ? `a signer of version ${held.version}` : 'one of its signers');
      throw badTeamPolicy(`ssh-keygen does not find ${POLICY_FILE} signed by ${whom}`);
    }
    const digest = createHash('sha256').update(signed.content).digest('hex');
    if (held && version <= held.version && digest !== held.digest)
      throw badTeamPolicy(`${POLICY_FILE} has changed, but its version ${version} is not above ${held.version}`);
    return { url, version, digest, signers, signedBy, rules: rules.map(ruleOf) };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Returns whether the policy changed. Any failure leaves the last good one in force. */
export function syncTeamPolicy(agent: Agent, url: string, signer?: string): Promise<boolean> {
  const before = agent.store.policy.team?.url;
  const turn = lastInTurn.then(async () => {
    const fetched = await verifiedPolicy(agent, url, signer);
    const { team } = agent.store.policy;
    // The person may have left this team, or joined another, during the fetch.
    if (team?.url !== before || (team?.url === url && team.digest === fetched.digest)) return false;
    agent.store.changePolicy((policy) => void (policy.team = fetched));
    return true;
  });
  lastInTurn = turn.catch(() => undefined);
  return turn;
}
