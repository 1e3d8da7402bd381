import { delimiter } from 'node:path';

/** OpenCode loads code instead of starting hooks, so this passes its events to the same hook as the others'. */
export function openCodePlugin(cw: string, shims: string): string {
  return `// Written by CmdWarden. \`cw hook uninstall opencode\` removes this file.
import { spawn } from 'node:child_process';

const CW = ${JSON.stringify(cw)};
const SHIMS = ${JSON.stringify(shims)};
// Windows spells it Path, and a second spelling beside that may lose.
const PATH = Object.keys(process.env).find((name) => /^(PATH|Path)$/.test(name)) ?? 'PATH';

// Anything that goes wrong is no answer, since a throw would stop the command.
function ask(payload, ...flags) {
  return new Promise((resolve, reject) => {
    const hook = spawn(CW, ['hook', 'run', 'opencode', ...flags], { stdio: ['pipe', 'pipe', 'ignore'], timeout: 10000, windowsHide: true });
    let answer = '';
    hook.stdout.setEncoding('utf8').on('data', (text) => (answer += text));
    hook.on('error', reject).on('close', () => resolve(answer));
    hook.stdin.on('error', reject).end(JSON.stringify(payload));
  })
    .then(JSON.parse)
    .catch(() => ({}));
}

export const CmdWarden = async ({ directory: cwd = process.cwd() } = {}) => {
  await ask({ hook_event_name: 'SessionStart', cwd }, '--start');
  return {
    'shell.env': async (_input, { env }) => {
      const others = (env[PATH] ?? process.env[PATH] ?? '').split('${delimiter}').filter((folder) => folder !== SHIMS);
      env[PATH] = [SHIMS, ...others].join('${delimiter}');
    },
    'tool.execute.before': async ({ tool }, { args }) => {
      const { reason } = await ask({ hook_event_name: 'tool.execute.before', tool_name: tool, tool_input: args, cwd });
      if (reason) throw new Error(reason);
    },
    'tool.execute.after': async (_input, result) => {
      const { output } = await ask({ hook_event_name: 'tool.execute.after', tool_response: result?.output, cwd });
      if (output) result.output = output;
    },
  };
};
`;
}
