import { resolve } from 'node:path';
import { inspect } from '../../src/classify/inspect';
import { CwError } from '../../src/diagnostics/error';
import type { RuleTerms } from '../../src/policy/types';
import type { Handlers } from '../call';
import { administrativeRequest, authorize } from '../pipeline';
import { addRules } from '../rules';
import { callersEnvironment } from '../runs/environment';
import { agentsGit } from '../runs/real-tool';
import { assertBranchPattern, assertEnrolled } from './policy';

const GRANTED = [
  { tool: 'git', command: ['push'] },
  { tool: 'gh', command: ['pr', 'create'] },
];

export const grantMethods: Handlers<'grant'> = {
  /** The rules name the repositories that the folder reaches now, so changing its remotes later widens nothing. */
  async grant(call, { key, folder, branch, expiresAt }) {
    assertEnrolled(call, key);
    assertBranchPattern(branch);
    const place = { cwd: resolve(call.cwd, folder), env: callersEnvironment(call.env) };
    const terms: RuleTerms[] = [];
    for (const { tool, command } of GRANTED) {
      const { host, repo } = await (await inspect({ ...place, tool, args: command }, agentsGit(call.agent))).target();
      if (!host || !repo || `${host}/${repo}`.includes('*')) continue;
      terms.push({ effect: 'allow', launcher: key, tool, command, classes: ['write'], host, repo, branch, expiresAt });
    }
    if (terms[0]?.tool !== 'git') {
      const fix = 'Name the folder of a clone whose pushes go to one remote repository, as in --repo .';
      throw new CwError('CW_USAGE', `${place.cwd} is not a clone that pushes to one repository`, fix);
    }
    const repos = [...new Set(terms.map(({ host, repo }) => `${host}/${repo}`))].join(', ');
    const why = `lets it push and open pull requests in ${repos} until ${expiresAt}`;
    await authorize(administrativeRequest(call, ['grant', key, '--repo', repos, '--branch', branch], why));
    return addRules(call.agent, terms);
  },
};
