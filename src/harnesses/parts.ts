// What CmdWarden puts in each harness's files, worked out from its profile.
import { existsSync } from 'node:fs';
import type { Environment } from '../classify/types';
import { CwError } from '../diagnostics/error';
import type { HomePaths } from '../home/paths';
import { isWindows } from '../platform/choose';
import type { Content, Part } from './config/types';
import { posixLine, windowsLine } from './hook-line';
import { locate } from './lookup';
import { mcpEntry, ownServer, SERVER_NAME } from './mcp-entry';
import { openCodePlugin } from './opencode-plugin';
import { PROFILES } from './profiles';
import type { HookSupport, Profile } from './types';

export interface Place {
  paths: HomePaths;
  env: Environment;
}

/** Only commands that reach a service leave a sandbox. The rest of git, docker and npm runs any program on request. */
const LET_OUT: Record<string, string[]> = {
  gh: ['gh'],
  git: ['git push', 'git fetch', 'git pull', 'git clone', 'git ls-remote'],
  glab: ['glab'],
  az: ['az'],
  aws: ['aws'],
  kubectl: ['kubectl'],
  docker: ['docker push', 'docker pull'],
  npm: ['npm publish'],
};

export const commandsLetOut = (tools: string[]): string[] => tools.flatMap((tool) => LET_OUT[tool] ?? []);

const prefixRule = (command: string): string =>
  `prefix_rule(pattern=${JSON.stringify(command.split(' '))}, decision="allow")\n`;
const exclusion = (command: string): string => `${command} *`;

function hookContent(id: string, hook: HookSupport, paths: HomePaths): Content {
  const { command: cw } = ownServer(paths);
  if (hook.layout === 'plugin') return { format: 'own', text: openCodePlugin(cw, paths.bin) };
  const { mark, line } = (isWindows ? windowsLine : posixLine)(cw, id, hook);
  const key = hook.commandKeys?.[isWindows ? 'windows' : 'posix'] ?? 'command';
  const item = (event: string, matcher: string | null, command: string) => {
    const entry = { ...hook.fields, [key]: command };
    const value =
      hook.layout === 'flat'
        ? entry
        : {
            ...(matcher && { matcher: isWindows ? matcher.replace('Bash', 'Bash|PowerShell') : matcher }),
            hooks: [entry],
          };
    return { at: ['hooks', event], value };
  };
  const items = Object.entries(hook.events).map(([event, matcher]) => item(event, matcher, line()));
  if (hook.start) items.push(item(hook.start, null, line(' --start')));
  return { format: 'json', items, mark, version: hook.version };
}

export function hookPart(profile: Profile, { paths, env }: Place): Part {
  const { id, name, hook } = profile;
  if (!hook) {
    const hooked = PROFILES.filter((each) => each.hook).map((each) => each.id);
    throw new CwError('CW_USAGE', `CmdWarden has no hook for ${name}`, `Name one of: ${hooked.join(', ')}.`);
  }
  return { harness: id, purpose: 'hook', file: locate(profile, hook.file, env), content: hookContent(id, hook, paths) };
}

/** For the user, or for the project in that folder. */
export function mcpPart(profile: Profile, { paths, env }: Place, project?: string): Part {
  const { id, name, mcp } = profile;
  if (!mcp || mcp.snippetOnly) {
    const fix = mcp ? `\`cw harness mcp-snippet ${id}\` prints the entry to add.` : `See \`cw harness show ${id}\`.`;
    throw new CwError('CW_USAGE', `CmdWarden does not edit the MCP settings of ${name}`, fix);
  }
  const files = ((project ? mcp.project : mcp.user) ?? []).map((path) => locate(profile, path, env, project));
  const file = files.find(existsSync) ?? files[0];
  if (!file) throw new CwError('CW_USAGE', `${name} has no MCP settings for a project`, 'Leave out --project.');
  // A project's file is shared with people whose home is elsewhere.
  const entry = mcpEntry(mcp, { ...ownServer(paths), ...(project && { command: 'cw' }) });
  const content: Content =
    mcp.format === 'toml'
      ? { format: 'toml', keys: [...mcp.section, SERVER_NAME], entry }
      : { format: 'json', items: [{ at: mcp.section, key: SERVER_NAME, value: entry }] };
  return { harness: id, purpose: 'mcp', file, content };
}

/** The setting that lets these tools' gated commands out of the harness's sandbox, where CmdWarden can write one. */
export function sandboxPart(profile: Profile, { env }: Place, tools: string[]): Part | undefined {
  const setting = profile.sandbox?.setting;
  const commands = commandsLetOut(tools);
  if (!setting || commands.length === 0) return undefined;
  const header = `# Written by CmdWarden. \`cw hook uninstall ${profile.id}\` removes this file.\n`;
  const content: Content =
    setting.kind === 'prefix-rules'
      ? { format: 'own', text: header + commands.map(prefixRule).join('') }
      : {
          format: 'json',
          items: commands.map((command) => ({ at: ['sandbox', 'excludedCommands'], value: exclusion(command) })),
        };
  return { harness: profile.id, purpose: 'sandbox', file: locate(profile, setting.file, env), content };
}

/** A sandbox setting less one tool's commands. Undefined when it would let nothing out. */
export function sandboxPartWithout(part: Part, tool: string): Part | undefined {
  const { content } = part;
  const commands = commandsLetOut([tool]);
  if (content.format === 'own') {
    const text = commands.reduce((rest, command) => rest.replace(prefixRule(command), ''), content.text);
    return text.includes('prefix_rule') ? { ...part, content: { ...content, text } } : undefined;
  }
  if (content.format !== 'json') return part;
  const items = content.items.filter(({ value }) => !commands.some((command) => exclusion(command) === value));
  return items.length > 0 ? { ...part, content: { ...content, items } } : undefined;
}
