// These chains follow each program's documented layout, and were not captured on Windows.
import { expect, test } from '@jest/globals';
import { comparablePath } from '../../src/platform/windows/processes';
import { launcherOf, proc } from './chains';

const exe = (path: string, args: string[] = [], more = {}) => proc(comparablePath(path), [path, ...args], more);
const windowed = (path: string) => exe(path, [], { tty: false });
const cmd = (...args: string[]) => exe('C:\\Windows\\System32\\cmd.exe', args);
const pwsh = (args: string[] = [], env = {}) => exe('C:\\Program Files\\PowerShell\\7\\pwsh.exe', args, { env });
const powershell = (...args: string[]) => exe('C:\\Windows\\System32\\WindowsPowerShell\\v1.0\\powershell.exe', args);
const bash = exe('C:\\Program Files\\Git\\usr\\bin\\bash.exe', ['--login', '-i']);
const EXPLORER = windowed('C:\\Windows\\explorer.exe');
const store = (version: string) =>
  `C:\\Program Files\\WindowsApps\\Microsoft.WindowsTerminal_${version}_x64__8wekyb3d8bbwe`;
const terminal = (version: string) => windowed(`${store(version)}\\WindowsTerminal.exe`);
const TERMINAL_KEY = `exe:${comparablePath(store('x'))}/windowsterminal.exe`;
const INTEGRATION = ['-noexit', '-command', '. shellIntegration.ps1'];

test.each([
  [TERMINAL_KEY, [pwsh(['-NoLogo']), terminal('1.21.3231.0'), EXPLORER]],
  [TERMINAL_KEY, [cmd('/c', 'gh pr list'), powershell(), terminal('1.23.12811.0')]],
  [TERMINAL_KEY, [bash, terminal('1.21.3231.0')]],
  ['exe:c:/windows/system32/conhost.exe', [cmd(), windowed('C:\\Windows\\System32\\conhost.exe'), EXPLORER]],
  ['exe:c:/windows/explorer.exe+terminal', [cmd(), EXPLORER]],
  ['exe:c:/windows/explorer.exe+terminal', [cmd('/k', 'xcopy /c a b'), EXPLORER]],
  ['exe:c:/windows/explorer.exe+terminal', [powershell('-ExecutionPolicy', 'Bypass'), EXPLORER]],
  ['exe:c:/windows/explorer.exe', [cmd('/C', 'downloaded.cmd'), EXPLORER]],
  ['exe:c:/windows/explorer.exe', [powershell('-EncodedCommand', 'ZwBoAA=='), EXPLORER]],
])('%s', (key, chain) => expect(launcherOf(chain).key).toBe(key));

test.each([
  ['C:\\Users\\Me\\AppData\\Local\\Programs\\Microsoft VS Code\\Code.exe', { COPILOT_AGENT: '1' }],
  ['C:\\Users\\Me\\AppData\\Local\\Programs\\cursor\\Cursor.exe', { CURSOR_AGENT: '1' }],
])("%s has one key for the person's terminal, one for itself and one for its agent", (path, marker) => {
  const editor = [windowed(path), windowed(path), EXPLORER];
  const key = `exe:${comparablePath(path)}`;
  expect(launcherOf([pwsh(INTEGRATION), ...editor]).key).toBe(`${key}+terminal`);
  expect(launcherOf(editor).key).toBe(key);
  expect(launcherOf([pwsh(INTEGRATION, marker), ...editor])).toMatchObject({ role: 'harness', markable: true });
});

test('a harness in a terminal is the launcher', () => {
  const claude = exe('C:\\Users\\Me\\.local\\bin\\claude.exe');
  expect(launcherOf([bash, claude, pwsh(), terminal('1.21.3231.0')]).key).toBe('harness:claude-code');
});
