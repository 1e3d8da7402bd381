import { constants, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { CommandContext } from '../cli/context';
import { isAccessible } from '../common/paths';
import { tilde } from '../common/user-files';
import { attempt } from '../diagnostics/error';
import { shellQuote } from '../diagnostics/printable';
import { followsPath, locateTool, programsOnPath, RUNNER } from '../harden/find-tool';
import { hasChanged, pinStamp } from '../harden/pin';
import { buildIdOf, isWholeCopy, shimsOf } from '../harden/runtime';
import { readLaunchFile } from '../home/launch-file';
import { files, shimFile } from '../platform/files';
import { drift, type Finding, type HardenedTools, ok, orOk, problem, warning } from './finding';

async function checkPin({ env, paths }: CommandContext, tool: string, pin: HardenedTools[string]): Promise<Finding> {
  const name = `${tool} at ${tilde(pin.path, env)}`;
  const projects = followsPath(tool) && (await locateTool(tool, env, paths));
  if (projects) return ok('pins', `${tool} at ${tilde(projects, env)}, or the one that a project puts on PATH`);
  const stamp = pinStamp(pin.path);
  if (!stamp) {
    const fix = `Install it and run \`cw harden ${tool}\`, or run \`cw unharden ${tool}\`.`;
    return { ...problem('pins', `${name} is gone`, fix), code: 'CW_NO_TOOL' };
  }
  if (!pin.sha256) return ok('pins', `${name} exists; its hash is checked once the vault is open`);
  if (await hasChanged(pin)) {
    const fix = `If you upgraded it, accept it with \`cw harden ${tool}${pin.keepLogin ? ' --keep-login' : ''}\`.`;
    return { ...problem('pins', `${name} has changed since it was pinned`, fix), code: 'CW_PIN_CHANGED' };
  }
  const first = (await locateTool(tool, env, paths)) ?? pin.path;
  if (first === pin.path) return ok('pins', `${tool} ${pin.version} at ${tilde(pin.path, env)}`);
  return warning(
    'pins',
    `the shim runs ${name}, but PATH has ${tilde(first, env)} first`,
    `To use that one, run \`cw harden ${tool}\`.`,
  );
}

export function checkPins(context: CommandContext, tools: HardenedTools): Promise<Finding[]> {
  return Promise.all(Object.entries(tools).map(([tool, pin]) => checkPin(context, tool, pin)));
}

const real = (path: string): string | undefined => attempt(() => realpathSync(path));

/** The home's `cw` hides it, and takes no code from PATH by itself. */
function checkOtherInstall({ env, build }: CommandContext, known: string[] = []): Finding[] {
  const [cw] = programsOnPath('cw', env.PATH);
  const id = cw && buildIdOf(join(realpathSync(cw), '../../dist'));
  if (!id || [buildIdOf(build.dir), ...known].includes(id)) return [];
  const fix = `To use that one, run \`${shellQuote(cw)} doctor --fix\`. Otherwise remove it.`;
  return [warning('shims', `PATH has another build of CmdWarden at ${tilde(cw, env)}`, fix)];
}

export function checkShims(context: CommandContext, tools: HardenedTools): Finding[] {
  const { paths, env, build } = context;
  const names = shimsOf(Object.keys(tools));
  const broken = names.filter((name) => !files.isShim(paths, shimFile(paths, name)));
  const current = files.currentBuild(paths);
  const sameBuild = buildIdOf(current) === buildIdOf(build.dir);
  const launch = readLaunchFile(paths);
  const findings: Finding[] = [];
  if (broken.length > 0)
    findings.push(drift('shims', `missing or replaced in ${tilde(paths.bin, env)}: ${broken.join(', ')}`));
  if (!isAccessible(join(current, RUNNER), constants.X_OK) || (sameBuild && !isWholeCopy(build.dir, current))) {
    findings.push(drift('shims', `${tilde(current, env)} is not a whole build`));
  } else if (!sameBuild) {
    findings.push({ ...drift('shims', 'the shims run another build than this `cw`'), status: 'warning' });
  }
  if (sameBuild && launch?.cli?.every((cli) => real(dirname(cli)) !== real(build.dir))) {
    findings.push({ ...drift('shims', 'the shims follow the upgrades of another install'), status: 'warning' });
  }
  findings.push(...checkOtherInstall(context, launch?.knownBuilds));
  if (!launch || Object.entries(tools).some(([tool, { path }]) => launch.tools?.[tool]?.path !== path)) {
    findings.push(drift('shims', `${tilde(paths.launch, env)} does not match the pins`));
  } else if (!isAccessible(launch.node, constants.X_OK)) {
    findings.push(drift('shims', `the Node that starts the agent is gone: ${launch.node}`));
  }
  return orOk(findings, 'shims', `${names.join(', ')} in ${tilde(paths.bin, env)}`);
}
