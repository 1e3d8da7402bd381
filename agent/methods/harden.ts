import { realpathSync } from 'node:fs';
import { type Build, thisBuild } from '../../src/cli/build';
import { readConfig } from '../../src/git/config';
import type { HardenContext, HardenReport } from '../../src/harden/types';
import { readLaunchFile } from '../../src/home/launch-file';
import { files } from '../../src/platform/files';
import type { Agent } from '../agent';
import { GIT_HTTP_KEY, GIT_HTTP_NOTE, hostnameOf } from '../broker/route';
import type { Call, Handlers } from '../call';
import { isAgent } from '../identity/launchers';
import { handOver, loads } from '../lifecycle';
import { administrativeRequest, authorize, isPersonsOwnCommand } from '../pipeline';
import { callersEnvironment } from '../runs/environment';
import { originOf } from '../runs/hosts';
import { agentsGit } from '../runs/real-tool';
import { syncSshSocket } from '../ssh/listener';
import { supportFor } from '../tools';
import { isGitHubTool } from '../tools/github';
import { rememberSetup } from '../tools/setup';
import { oneAtATime } from '../tools/turns';
import { authorizeOrEnrol } from './enrolment';

/** Someone else's approved call still runs with the person's PATH and home, and installs no code of its own. */
function contextOf(call: Call, isPerson: boolean, build: Build): HardenContext {
  const { agent, cwd, env } = call;
  const { paths, store, desktop } = agent;
  const person = callersEnvironment(env);
  return {
    paths,
    cwd,
    env: isPerson ? person : { ...person, ...desktop.env },
    build: isPerson ? build : thisBuild(),
    vault: store.vault,
    pins: () => store.policy.pins,
    setPin(tool, pin) {
      store.changePolicy(({ pins }) => void (pin ? (pins[tool] = pin) : delete pins[tool]));
      syncSshSocket(agent);
    },
  };
}

/** What the broker would otherwise have to make, or learn from a file that a harness can edit, during a command. */
async function prepareBroker(agent: Agent, context: HardenContext, isPerson: boolean): Promise<void> {
  const config = isPerson ? await readConfig(agentsGit(agent), context) : undefined;
  if (config)
    context.vault.setNote(
      GIT_HTTP_NOTE,
      config.entries.filter(([key]) => GIT_HTTP_KEY.test(key)),
    );
  for (const login of context.vault
    .logins()
    .filter(({ tool, protocol }) => isGitHubTool(tool) && protocol === 'https')) {
    await agent.broker.authority.contextFor(hostnameOf(new URL(originOf(login))), true);
  }
  await agent.broker.authority.publish();
  for (const tool of isPerson ? Object.keys(context.pins()) : []) {
    const setup = (await supportFor(tool)).setup?.({ ...context, tool, args: [] });
    if (setup) rememberSetup(context.vault, tool, setup);
  }
}

/** For a call that was authorized. */
export function unhardenFor(call: Call, tools: string[], build: Build): Promise<HardenReport> {
  return oneAtATime(async () =>
    (await import('../../src/harden/unharden')).unharden(contextOf(call, isPersonsOwnCommand(call), build), tools),
  );
}

export const hardenMethods: Handlers<'harden' | 'unharden' | 'upgrade'> = {
  async harden(call, { tools, keepLogin, build, passphrases }) {
    const { agent } = call;
    const args = ['harden', ...tools, ...(keepLogin ? ['--keep-login'] : [])];
    const request = administrativeRequest(
      call,
      args,
      "moves the tools' logins into the vault and edits shell profiles",
    );
    const enrolled = await authorizeOrEnrol(request);

    return oneAtATime(async () => {
      const isPerson = enrolled !== null || isPersonsOwnCommand(call);
      const context = { ...contextOf(call, isPerson, build), passphrases };
      const report = await (await import('../../src/harden/harden')).harden(context, tools, { keepLogin });
      await prepareBroker(agent, context, isPerson);
      agent.desktop.save();
      // The home's copy outlives the package, and a fresh process drops the libraries that only harden needs.
      const dir = realpathSync(files.currentBuild(agent.paths));
      if (dir !== import.meta.dirname) await handOver(agent, { dir, node: context.build.node });
      return { ...report, enrolled };
    });
  },

  async unharden(call, { tools, build }) {
    await authorize(
      administrativeRequest(call, ['unharden', ...tools], 'puts the logins back where any program can read them', true),
    );
    return unhardenFor(call, tools, build);
  },

  /** The new build gets the vault's key, so only the person may name it. */
  upgrade: (call, build) =>
    oneAtATime(async () => {
      const { paths, store } = call.agent;
      const allowed =
        store.state === 'absent' ? !isAgent(call.caller.launcher) : store.unlocked && isPersonsOwnCommand(call);
      if (!allowed) return { replaced: false };
      const { buildIdOf, installRuntime, isWholeBuild, syncLaunchFile } = await import('../../src/harden/runtime');
      // Once it is the home's build, every shim depends on it.
      const isNew = buildIdOf(build.dir) !== buildIdOf(files.currentBuild(paths));
      if (isNew && !(isWholeBuild(build.dir) && (await loads(call.agent, build)))) return { replaced: false };
      const isInstalled = readLaunchFile(paths) !== undefined;
      const dir = isInstalled ? installRuntime(paths, build) : build.dir;
      if (isInstalled) syncLaunchFile(paths, store.policy.pins, build);
      return { replaced: await handOver(call.agent, { ...build, dir }) };
    }),
};
