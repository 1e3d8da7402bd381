import { levelOf } from '../../src/policy/decide';
import { MATRIX } from '../../src/policy/defaults';
import { describeRule } from '../../src/policy/describe-rule';
import { matchesPattern } from '../../src/policy/pattern';
import { allRules, isInForce } from '../../src/policy/rules';
import type { Rule } from '../../src/policy/types';
import type { McpApi, Standing } from '../../src/protocol/mcp';
import { PROXY_TOOL } from '../../src/proxy/rules';
import { findValues } from '../../src/secrets/mask-text';
import type { Call, Topic } from '../call';
import { administrativeRequest, questionOf } from '../pipeline';
import { none, shape, words } from './checks';

function standingFor(call: Call, tool: string): Standing['tools'][number] {
  const question = questionOf({ ...administrativeRequest(call, [], ''), tool }, {});
  const level = levelOf(call.agent.store.policy, question);
  const effects = Object.entries(MATRIX).filter(([name]) => tool !== 'inject' || name === 'unknown');
  return { tool, level, classes: Object.fromEntries(effects.map(([name, row]) => [name, row[level ?? 'none']])) };
}

function standing(call: Call): Standing {
  const { store, gate } = call.agent;
  if (store.obstacle) throw store.obstacle;
  const { launcher, doubted } = call.caller;
  const { key, kind, process } = launcher;
  const applies = (rule: Rule): boolean =>
    (rule.kind ?? kind) === kind &&
    matchesPattern(rule.launcher ?? '*', key) &&
    !(doubted && rule.effect === 'allow') &&
    isInForce(rule);
  return {
    launcher: key,
    kind,
    tools: [...Object.keys(store.policy.pins), PROXY_TOOL, 'inject'].map((tool) => standingFor(call, tool)),
    rules: allRules(store.policy)
      .filter(applies)
      .map((rule) => ({ effect: rule.effect, covers: describeRule(rule), expiresAt: rule.expiresAt })),
    sessions: gate.grants
      .list()
      .filter(({ pid }) => pid === process.pid)
      .map(({ covers, expiresAt }) => ({ covers, expiresAt })),
  };
}

export const topic: Topic<keyof McpApi> = {
  checks: { 'mcp.standing': none, 'mcp.find': shape({ texts: words }) },
  methods: {
    'mcp.standing': standing,
    'mcp.find': ({ agent: { store } }, { texts }) =>
      texts.map((text) => (store.unlocked ? findValues(store.unlocked, text) : [])),
  },
};
