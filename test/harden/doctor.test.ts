import * as fs from 'node:fs';
import { expect, test } from '@jest/globals';
import { CwError } from '../../src/diagnostics/error';
import { doctor } from '../../src/doctor/doctor';
import { HOSTS, hostsWith, put, scratch } from './scratch';

async function withoutAgent({ paths, env, home, context }) {
  const call = () => Promise.reject(new CwError('CW_NO_AGENT', 'the agent did not start'));
  const { ok, findings } = await doctor({ paths, env, cwd: home, build: context.build, call }, { fix: true });
  expect(ok).toBe(false);
  return findings.map(({ status, check, message }) => `${status} ${check}: ${message}`).join('\n');
}

test('with an agent that cannot start, the other checks still run', async () => {
  const world = scratch({ [HOSTS]: hostsWith('gho_one'), '.bashrc': 'echo Welcome\n' });
  await world.harden(['gh', 'git']);
  expect((await withoutAgent(world)).match(/^problem.*/gm)).toEqual(['problem agent: the agent did not start']);

  put(world.at(HOSTS), hostsWith('gho_two'));
  put(world.at('.gitconfig'), '[broken');
  fs.appendFileSync(world.at('.zshrc'), 'exit\n');
  fs.appendFileSync(world.at('.config/fish/config.fish'), 'set -gx PATH /usr/bin $PATH\nalias gh /opt/gh\n');
  fs.rmSync(`${world.paths.runtime}/one/cli.cjs`);
  const text = await withoutAgent(world);
  expect(text).toMatch(/^problem shims: .* is not a whole build$/m);
  expect(text).toContain('ok path: the shims are first in a new bash');
  expect(text).toContain('warning path: a new zsh (interactive, interactive login) could not be checked');
  expect(text).toContain('problem path: a new fish (login, interactive, interactive login, plain) finds /usr/bin/g');
  expect(text).toContain('problem aliases: fish has an alias or function named gh that runs it by its path');
  expect(text).toContain('problem git: git cannot read its config');
  expect(text).toContain('problem logins: the login of tester on github.com is in ~/.config/gh/hosts.yml');
  expect(text).toContain('warning fix: the rest waits for this: agent');
});
