import { canonicalCommand, packNames } from '../../src/classify/packs';
import type { CommandClass } from '../../src/classify/types';
import { CwError } from '../../src/diagnostics/error';
import { queryAudit } from '../../src/audit/query';
import { ruleArguments } from '../../src/policy/describe-rule';
import { raisesLevel } from '../../src/policy/loosening';
import { withNamesMeant } from '../../src/policy/rule-names';
import { suggestRules } from '../../src/policy/suggest';
import { DEFAULT_RULES } from '../../src/policy/defaults';
import type { Rule, RuleTerms } from '../../src/policy/types';
import { canonicalProxyRule, PROXY_TOOL } from '../../src/proxy/rules';
import type { Call, CoreMethod, Handlers } from '../call';
import { addRules } from '../rules';
import { withProjects } from '../secrets/rule-projects';
import { administrativeRequest, authorize, record } from '../pipeline';
import { assertEnrollable, assertKey, enrol, firstTerminal } from './enrolment';
import { BY_PASSPHRASE, openWithPassphrase } from './vault';

const SUGGESTION_WINDOW_MS = 30 * 24 * 3600_000;
/** What git allows in a branch's name, and `*`. */
const BRANCH_PATTERN = /^(?![-/.])(?!.*(\.\.|\/\/|@\{))[^\s\p{Cc}~^:?[\]{}\\]+(?<![/.])$/u;

function permit(call: Call, args: string[], why: string, loosens = true): Promise<unknown> {
  return authorize({ ...administrativeRequest(call, ['policy', ...args], why), loosens });
}

function assertTool(tool: string): void {
  if (tool !== 'inject' && tool !== PROXY_TOOL && !packNames().includes(tool))
    throw new CwError('CW_USAGE', `there is no pack for ${tool}`, `Name one of: ${packNames().join(', ')}.`);
}

export function assertBranchPattern(pattern: string): void {
  if (BRANCH_PATTERN.test(pattern) && !pattern.startsWith('refs/heads/')) return;
  const fix = "Write a branch's short name, with * as the only wildcard, as in --branch 'agent/*'.";
  throw new CwError('CW_USAGE', `"${pattern}" is not a pattern for branches`, fix);
}

export function assertEnrolled({ agent }: Call, key: string): void {
  assertKey(key);
  if (agent.store.vault && agent.launchers.kindOf(key)) return;
  throw new CwError(
    'CW_USAGE',
    `${key} is not enrolled`,
    'See `cw policy list`, or enrol it, as in `cw policy enroll --kind ai-harness --key harness:claude-code`.',
  );
}

/** An allow rule covers only what its command plainly is, so that allowing `git push` does not allow forcing. */
export function canonicalRule(terms: RuleTerms): RuleTerms {
  const { tool, command, effect, launcher } = terms;
  if (tool !== undefined) assertTool(tool);
  if (launcher !== undefined && !launcher.includes('*')) assertKey(launcher);
  if (terms.branch !== undefined) assertBranchPattern(terms.branch);
  if (/^[./~]|:\/\/|\.git$|\s/.test(terms.repo ?? '') || /[/\s]/.test(terms.host ?? '')) {
    const fix = 'Write them as in --host github.com --repo acme/widgets, with * as a wildcard.';
    throw new CwError('CW_USAGE', 'the host or repository is not a plain name', fix);
  }
  const short = [...(terms.flags ?? []), ...(terms.withoutFlags ?? [])].find((name) => /^(-|.$)/.test(name));
  if (short) throw new CwError('CW_USAGE', `${short} is not a flag's long name`, 'Write force, for example, not -f.');
  if (tool === PROXY_TOOL) return canonicalProxyRule(terms);
  const known = tool && command ? canonicalCommand(tool, command) : undefined;
  if (command && !known && !terms.classes?.includes('unknown')) {
    const fix = 'Name the tool and its command words. For an alias or extension, add --class unknown.';
    throw new CwError('CW_USAGE', `${[tool ?? '*', ...command].join(' ')} is not a command that CmdWarden knows`, fix);
  }
  const plain: CommandClass[] = known && known.class !== 'unknown' ? [known.class] : ['read', 'write'];
  return {
    ...terms,
    command: known?.command ?? command,
    classes: terms.classes ?? (effect === 'allow' ? plain : undefined),
  };
}

async function canonicalInjectRule(call: Call, terms: RuleTerms): Promise<RuleTerms> {
  // Its words are no pack's, but the rest is checked as in any rule.
  canonicalRule({ ...terms, command: undefined });
  return (await import('../inject/rule')).injectRule(call, terms);
}

export const policyMethods: Handlers<Extract<CoreMethod, `policy.${string}` | `sessions.${string}`>> = {
  'policy.list'({ agent: { store } }) {
    if (store.state !== 'absent' && store.obstacle) throw store.obstacle;
    return { ...store.policy, defaultRules: DEFAULT_RULES };
  },

  async 'policy.enroll'(call, { kind, key: named, passphrase }) {
    const { agent, caller } = call;
    if (passphrase !== undefined)
      await openWithPassphrase(administrativeRequest(call, ['policy', 'enroll', '--recover'], ''), passphrase);
    const first = kind === 'terminal' ? firstTerminal(call) : undefined;
    const key = named ?? first?.key ?? caller.launcher.key;
    assertEnrollable(key, kind);
    const request = administrativeRequest(
      call,
      ['policy', 'enroll', '--kind', kind, '--key', key],
      `enrols a launcher as ${kind}`,
    );
    if (passphrase !== undefined) record(request, BY_PASSPHRASE);
    else if (key === first?.key) record(request, { by: 'policy', decision: 'allow', why: 'it is the first terminal' });
    else await authorize(request);
    enrol(agent, key, kind);
    agent.launchers.markIfHarness(key);
    if (kind === 'terminal' && key === caller.launcher.key) agent.desktop.learnFromTerminal(call.env);
    return { key, kind };
  },

  async 'policy.unenroll'(call, { key = call.caller.launcher.key }) {
    assertEnrolled(call, key);
    await permit(call, ['unenroll', key], 'takes a launcher out of the policy');
    call.agent.store.changePolicy(({ launchers }) => void delete launchers[key]);
    call.agent.gate.grants.revoke(({ launcher }) => launcher === key);
    return { key };
  },

  async 'policy.set'(call, { key, tool, level }) {
    if (tool !== '*') assertTool(tool);
    assertEnrolled(call, key);
    const loosens = raisesLevel(call.agent.store.policy, key, tool, level);
    await permit(call, ['set', key, tool, level], "changes a launcher's level", loosens);
    call.agent.store.changePolicy(({ launchers }) => {
      const enrolment = launchers[key];
      if (enrolment) enrolment.levels = { ...(tool !== '*' && enrolment.levels), [tool]: level };
    });
    call.agent.gate.grants.revoke(({ launcher }) => launcher === key);
    return {};
  },

  async 'policy.addRule'(call, given) {
    const canonical = await (given.tool === 'inject' ? canonicalInjectRule(call, given) : canonicalRule(given));
    const terms = withNamesMeant(canonical);
    await permit(
      call,
      ruleArguments(terms),
      `adds a rule${terms.expiresAt ? ' that expires' : ''}`,
      terms.effect === 'allow',
    );
    return addRules(call.agent, [withProjects(call, terms)])[0] as Rule;
  },

  async 'policy.suggest'({ agent: { store, paths } }) {
    if (store.obstacle) throw store.obstacle;
    const since = new Date(Date.now() - SUGGESTION_WINDOW_MS).toISOString();
    return suggestRules(await queryAudit(paths.audit, { since, by: 'person' }), store.policy, Date.now());
  },

  async 'policy.removeRule'(call, { id }) {
    const { store } = call.agent;
    const rule = store.vault && store.policy.rules.find((candidate) => candidate.id === id);
    if (!rule) throw new CwError('CW_USAGE', `there is no rule ${id} of yours`, 'See `cw policy list`.');
    await permit(call, ['remove', ...ruleArguments(rule)], 'removes a rule', rule.effect !== 'allow');
    store.changePolicy((policy) => void (policy.rules = policy.rules.filter((other) => other.id !== id)));
    return rule;
  },

  'sessions.list': ({ agent }) => agent.gate.grants.list(),

  async 'sessions.revoke'(call, { id }) {
    const { grants } = call.agent.gate;
    if (id !== undefined && !grants.list().some((grant) => grant.id === id)) {
      throw new CwError('CW_USAGE', `there is no session ${id}`, 'See `cw policy sessions`.');
    }
    await permit(call, ['sessions', ...(id ? ['--revoke', id] : ['--revoke-all'])], 'ends session grants', false);
    return { revoked: grants.revoke((grant) => grant.id === (id ?? grant.id)) };
  },
};
