// Windows puts the machine's PATH before the user's, so each shell also moves the shims to the front as it starts.
import { join } from 'node:path';
import type { HomePaths } from '../home/paths';
import { knownFolder, system } from '../platform/windows/addon';
import type { Journal } from './journal';
import { scriptFolder } from './shell-scripts';

/** A registry value that holds a list, of which one entry is CmdWarden's. */
interface Setting {
  key: string;
  name: string;
  label: string;
  separator: string;
  entry(paths: HomePaths): string;
  isFirst: boolean;
}

const cmdScript = (paths: HomePaths): string => join(scriptFolder(paths), 'env.cmd');

const SETTINGS: Setting[] = [
  { key: 'Environment', name: 'Path', label: 'your PATH', separator: ';', entry: ({ bin }) => bin, isFirst: true },
  {
    key: 'Software\\Microsoft\\Command Processor',
    name: 'AutoRun',
    label: "cmd's AutoRun",
    separator: ' & ',
    // With no script it stays quiet, and leaves the error level alone.
    entry: (paths) => `(if exist "${cmdScript(paths)}" call "${cmdScript(paths)}")`,
    isFirst: false,
  },
];

function valueOf({ key, name, separator }: Setting) {
  const value = system().readRegistry(key, name, false);
  return { value, entries: value?.text ? value.text.split(separator) : [] };
}

/** The settings that lack their entry. */
export function missingSettings(paths: HomePaths): string[] {
  return SETTINGS.filter((each) => !valueOf(each).entries.includes(each.entry(paths))).map(({ label }) => label);
}

/** Returns the settings that it changed. */
export function addToRegistry(paths: HomePaths, journal: Journal): string[] {
  return SETTINGS.flatMap((setting) => {
    const { key, name, separator, label, isFirst } = setting;
    const [{ value, entries }, own] = [valueOf(setting), setting.entry(paths)];
    const others = entries.filter((entry) => entry !== own);
    const text = (isFirst ? [own, ...others] : [...others, own]).join(separator);
    journal.record((data) => void ((data.registry ??= {})[name] ??= { created: !value }));
    if (text === value?.text) return [];
    system().writeRegistry(key, name, { text, expands: value?.expands ?? true });
    return [label];
  });
}

export function removeFromRegistry(paths: HomePaths, journal: Journal): string[] {
  return SETTINGS.flatMap((setting) => {
    const { key, name, separator, label } = setting;
    const { value, entries } = valueOf(setting);
    const text = entries.filter((entry) => entry !== setting.entry(paths)).join(separator);
    const isChanged = value !== null && text !== value.text;
    const goes = !text && journal.data.registry?.[name]?.created;
    if (isChanged) system().writeRegistry(key, name, goes ? undefined : { ...value, text });
    journal.record(({ registry }) => void delete registry?.[name]);
    return isChanged ? [label] : [];
  });
}

/** Windows PowerShell prints an error at each start for a profile that its policy, by default, forbids. */
function runsProfiles(): boolean {
  const key = 'Software\\Microsoft\\PowerShell\\1\\ShellIds\\Microsoft.PowerShell';
  const policy =
    system().readRegistry(key, 'ExecutionPolicy', false) ?? system().readRegistry(key, 'ExecutionPolicy', true);
  return /^(RemoteSigned|Unrestricted|Bypass)$/i.test(policy?.text ?? '');
}

/** The profiles of PowerShell 7, and of Windows PowerShell where it may run one. */
export function powerShellProfiles(): string[] {
  const folders = ['PowerShell', ...(runsProfiles() ? ['WindowsPowerShell'] : [])];
  return folders.map((folder) => join(knownFolder('documents'), folder, 'profile.ps1'));
}

export const machinePath = (): string =>
  system().readRegistry('SYSTEM\\CurrentControlSet\\Control\\Session Manager\\Environment', 'Path', true)?.text ?? '';

/** They find the home from their own place, since cmd and Windows PowerShell read a file in the system's code page. */
export const WINDOWS_SCRIPTS: Record<string, string> = {
  'env.ps1': `# Written by \`cw harden\`. Puts CmdWarden's shims first on PATH, once.
& {
  $bin = Join-Path (Split-Path $PSScriptRoot) 'bin'
  $env:Path = (@($bin) + @($env:Path -split ';' | Where-Object { $_ -and $_ -ne $bin })) -join ';'
}
`,
  'env.cmd': [
    "@rem Written by `cw harden`. Puts CmdWarden's shims first on PATH, unless a cmd above this one has.",
    '@if not "%CW_SHIMS_FIRST%"=="%~dp0" for %%b in ("%~dp0..\\bin") do @set "PATH=%%~fb;%PATH%"',
    '@set "CW_SHIMS_FIRST=%~dp0"',
    '',
  ].join('\r\n'),
};
