import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { inspect, plainInspection } from '../../src/classify/inspect';
import { type CommandClass, PLACE_FIELDS } from '../../src/classify/types';
import { expandTilde } from '../../src/common/paths';
import { tilde } from '../../src/common/user-files';
import { CwError } from '../../src/diagnostics/error';
import type { GitAnswers } from '../../src/git/config';
import type { Before } from '../../src/hook/dialects';
import { filesRead } from '../../src/hook/reads';
import { nativePath, type Step, stepsOf, UNTOLD } from '../../src/hook/shell-line';
import { levelOf } from '../../src/policy/decide';
import { allRules } from '../../src/policy/rules';
import type { Rule } from '../../src/policy/types';
import { secretFileAt } from '../../src/scan/known-files';
import { opensByItself } from '../../src/vault/slots';
import type { Agent } from '../agent';
import type { Call } from '../call';
import { decisionFor, policyRefusal, recordRefusal, type Request } from '../pipeline';
import { callersEnvironment } from '../runs/environment';
import { agentsGit } from '../runs/real-tool';
import { typingRefusal } from './tmux';

const MAX_LINE = 256 * 1024;
const MAX_STEPS = 500;
/** After one of these, what the repository says now is not what a later command in the line will find. */
const MOVES_TARGET = /^(checkout|switch|branch|remote|config|worktree|clone|init|set-default|use-context)$/;

interface Stop {
  request: Request;
  error: CwError;
  by: 'policy' | 'gate';
}

/** A stop that no tool's policy is behind. Its other arguments stay out of the log, since they may hold anything. */
function boundary(call: Call, name: string, args: string[], commandClass: CommandClass, error: CwError): Stop {
  const inspection = plainInspection(commandClass, [], error.message);
  return { request: { call, tool: name || 'sh', args, inspection }, error, by: 'policy' };
}

function readStop(call: Call, reader: string, files: string[]): Stop | undefined {
  for (const path of files) {
    const found = secretFileAt(path, call.env);
    if (!found) continue;
    const use = found.kind === 'env-file' ? 'with `cw inject`' : 'through its tool';
    const fix =
      `Use the credential ${use} instead of reading it, and do not read it another way.` +
      (found.fix ? ` The person can protect it with \`${found.fix}\`.` : '');
    const message = `reading ${tilde(path, call.env)} would show a credential (${found.what})`;
    return boundary(call, reader, [path], 'reveal', new CwError('CW_POLICY', message, fix));
  }
  return undefined;
}

function namesTarget(rule: Rule): boolean {
  return Boolean(rule.branch ?? rule.offDefaultBranch) || PLACE_FIELDS.some((field) => rule[field]);
}

/** The shim waits for a keyring, and a hook cannot. */
function mayOpenByItself({ store, paths }: Agent, { code }: CwError): boolean {
  return code === 'CW_LOCKED' && !existsSync(paths.locked) && store.slots.some(opensByItself);
}

/** Inspecting a command can take a call to git, which is spared where nothing could refuse this tool. */
function mayRefuse({ agent, caller }: Call, tool: string): boolean {
  const { policy, obstacle } = agent.store;
  if (!Object.hasOwn(policy.pins, tool)) return false;
  if (obstacle) return !mayOpenByItself(agent, obstacle);
  const { key, host } = caller.launcher;
  const isBarred = (launcher: string): boolean =>
    levelOf(policy, { launcher, kind: agent.launchers.kindOf(launcher), tool }) === 'deny';
  const denies = (rule: Rule): boolean => rule.effect === 'deny' && (rule.tool ?? tool) === tool;
  return agent.gate.earlier.hasDenials || isBarred(key) || isBarred(host ?? key) || allRules(policy).some(denies);
}

/** The refusal that the shim is sure to give. Where the line leaves any doubt, the shim decides. */
async function gateStop(call: Call, step: Step, isSettled: boolean, answers: GitAnswers): Promise<Stop | undefined> {
  const { agent } = call;
  const { name: tool, args, cwd = call.cwd } = step;
  if (!mayRefuse(call, tool)) return undefined;
  const inspection = await inspect({ tool, args, cwd, env: callersEnvironment(step.env), answers }, agentsGit(agent));
  const isWhole = !args.some((arg) => arg.includes(UNTOLD));
  if (!isWhole && inspection.class === 'unknown') return undefined;

  const administrative = inspection.traits.includes('login');
  const request: Request = { call: { ...call, cwd, env: step.env }, tool, args, inspection, administrative };
  const mayNeedNothing = inspection.class === 'read' && inspection.traits.includes('anonymous');
  const { obstacle } = agent.store;
  if (obstacle)
    return inspection.class === 'local' || mayNeedNothing ? undefined : { request, error: obstacle, by: 'policy' };
  const { decision, target } = await decisionFor(request);
  const isSure = isWhole && isSettled && step.cwd !== undefined;
  if (decision.effect === 'deny') {
    return isSure || !decision.rule || !namesTarget(decision.rule)
      ? { request, error: policyRefusal(request, decision), by: 'policy' }
      : undefined;
  }
  if (decision.effect === 'allow' || mayNeedNothing || (target && !isSure)) return undefined;
  const error = await agent.gate.earlier.standingDenial(request, decision);
  return error && { request, error, by: 'gate' };
}

async function firstStop(call: Call, { line = '', reads, shell }: Before): Promise<Stop | undefined> {
  const { cwd, env } = call;
  const files = reads.map((path) => resolve(cwd, expandTilde(nativePath(path), env.HOME)));
  let stop = readStop(call, 'read', files);
  const steps = line.length > MAX_LINE ? [] : stepsOf(line, cwd, env, shell).slice(0, MAX_STEPS);
  const answers: GitAnswers = new Map();
  let isSettled = true;
  for (const step of steps) {
    stop ??= readStop(call, step.name, filesRead(step)) ?? (await gateStop(call, step, isSettled, answers));
    isSettled &&= !step.args.some((arg) => MOVES_TARGET.test(arg));
  }
  const typing = stop ? undefined : await typingRefusal(call, steps);
  return typing ? boundary(call, 'tmux', [], 'unknown', typing) : stop;
}

/** Why a tool must not run, audited. It never asks anyone, and grants nothing. */
export async function judge(call: Call, event: Before): Promise<CwError | undefined> {
  const stop = await firstStop({ ...call, cwd: resolve(call.cwd, ...event.folders.map(nativePath)) }, event);
  if (!stop) return undefined;
  const args = stop.request.args.map((arg) => arg.replaceAll(UNTOLD, '…'));
  recordRefusal({ ...stop.request, args }, { by: stop.by }, stop.error);
  return stop.error;
}
