// Run by a shim that cannot reach the agent: names the real tool for a `local` command, and refuses the rest.
import { inspect } from '../src/classify/inspect';
import { CwError } from '../src/diagnostics/error';
import { followsPath, locateTool } from '../src/harden/find-tool';
import { readLaunchFile } from '../src/home/launch-file';
import { homePaths } from '../src/home/paths';
import { readOnlyHome } from '../src/home/read-only';
import { loadPacksAsFound } from '../src/packs/kept';
import { errorFrame } from '../src/protocol/error-frame';

const [root = '', cause, tool = '', ...args] = process.argv.slice(2);
const paths = homePaths(root);
loadPacksAsFound(paths);
const tools = readLaunchFile(paths)?.tools ?? {};
const { class: commandClass } = await inspect({ tool, args, cwd: '.', env: process.env }, tools.git?.path);
const projects = followsPath(tool) ? await locateTool(tool, process.env, paths, '.') : undefined;
const path = commandClass === 'local' ? (projects ?? tools[tool]?.path) : undefined;
const refusal =
  cause === 'sandboxed'
    ? new CwError('CW_SANDBOXED', `this ${tool} command needs CmdWarden's agent, which a sandbox keeps out of reach`)
    : (readOnlyHome(paths.run) ??
      new CwError(
        'CW_NO_AGENT',
        `this ${tool} command needs CmdWarden's agent, which does not answer (see ${paths.log})`,
      ));
console.log(JSON.stringify(path ? { result: { path } } : errorFrame(refusal)));
