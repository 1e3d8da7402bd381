import { rmSync } from 'node:fs';
import { packFor } from '../../src/classify/packs';
import { sha256 } from '../../src/common/hash';
import { createQueue } from '../../src/common/queue';
import { CwError, toCwError } from '../../src/diagnostics/error';
import { withNamesMeant } from '../../src/policy/rule-names';
import type { Rule, RuleTerms, TeamPolicy } from '../../src/policy/types';
import { PROXY_TOOL } from '../../src/proxy/rules';
import { badTeamPolicy, parsePolicyFile, POLICY_FILE, type PolicyFile } from '../../src/team/policy-file';
import { fingerprintOfLine, NAMESPACE, signerOf } from '../../src/team/signature';
import type { Agent } from '../agent';
import { canonicalRule } from '../methods/policy';
import { makePrivateFolder } from '../runs/private-folder';
import { fetchPolicy } from './fetch-policy';

const inTurn = createQueue();

/** Other members may have a pack that this one lacks, so such a rule is no error. */
export const lacksPack = ({ tool }: RuleTerms): boolean =>
  tool !== undefined && tool !== 'inject' && tool !== PROXY_TOOL && !packFor(tool);

/** Checked as the person's own rules are, since a rule that can never match would guard nothing, silently. */
function ruleOf({ name, ...given }: PolicyFile['rules'][number]): Rule {
  const terms = { ...given, tool: given.tool === '*' ? undefined : given.tool };
  const id = `team:${name}`;
  try {
    if (terms.tool === 'inject' && terms.command)
      throw new CwError('CW_USAGE', "a program's path differs between machines", 'Name the secrets in its place.');
    if (!lacksPack(terms)) return { id, ...withNamesMeant(canonicalRule(terms)) };
    canonicalRule({ ...terms, tool: undefined, command: undefined });
    return { id, ...terms };
  } catch (error) {
    const { message, fix } = toCwError(error);
    throw badTeamPolicy(`in ${POLICY_FILE}, rule ${name}: ${message}. ${fix.replace(/\.$/, '')}`);
  }
}

function assertSigner(signedBy: string, trusted: string[], expected: string): void {
  if (trusted.includes(signedBy)) return;
  throw badTeamPolicy(
    `${POLICY_FILE} is signed by ${signedBy}, not by ${expected}`,
    'Ask the team whether that key is theirs. Only then does the person run `cw policy sync URL --signer` with it.',
  );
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
    const signedBy = await signerOf(signed, { folder, path: agent.desktop.dialogEnv.PATH });
    if (!signedBy)
      throw badTeamPolicy(`ssh-keygen does not find ${POLICY_FILE}, as it is now, signed with -n ${NAMESPACE}`);
    // Before the file is parsed, since a stranger's megabyte of YAML could hold up the agent.
    if (signer) assertSigner(signedBy, [signer], signer);
    else if (held) assertSigner(signedBy, held.signers.map(fingerprintOfLine), `a signer of version ${held.version}`);
    const { version, signers, rules } = parsePolicyFile(signed.content);
    if (!signer && !held) assertSigner(signedBy, signers.map(fingerprintOfLine), 'one of its signers');
    const digest = sha256(signed.content);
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
  return inTurn(async () => {
    const fetched = await verifiedPolicy(agent, url, signer);
    const { team } = agent.store.policy;
    // The person may have left this team, or joined another, during the fetch.
    if (team?.url !== before || (team?.url === url && team.digest === fetched.digest)) return false;
    agent.store.changePolicy((policy) => void (policy.team = fetched));
    return true;
  });
}
