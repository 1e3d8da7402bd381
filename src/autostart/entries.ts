import { join } from 'node:path';
import type { Environment } from '../classify/types';
import { configHome, userHome } from '../common/user-files';
import type { HomePaths } from '../home/paths';

/** A file that a system reads at login, or a link that enables one. */
export type Entry = { path: string; text: string } | { path: string; linkTo: string };

/** In each file's text. A file without it is somebody else's. */
export const MARK = 'Written by CmdWarden. To remove it: cw autostart off';
const UNIT = 'cmdwarden.service';
const LABEL = 'cmdwarden.agent';

/** systemd takes no quote or backslash in a program's name, so the path is an argument of sh. */
function systemd({ bin }: HomePaths, env: Environment): Entry[] {
  const folder = join(configHome(env), 'systemd', 'user');
  const cw = join(bin, 'cw').replace(/["\\]/g, '\\$&').replace(/[%$]/g, '$&$&');
  const text = `# ${MARK}
[Unit]
Description=CmdWarden agent

[Service]
# The agent replaces itself on an upgrade, so no one process stands for the service.
Type=oneshot
RemainAfterExit=yes
UnsetEnvironment=CW_HOME
ExecStart=/bin/sh -c 'exec "$$0" agent start' "${cw}"

[Install]
WantedBy=default.target
`;
  return [
    { path: join(folder, UNIT), text },
    { path: join(folder, 'default.target.wants', UNIT), linkTo: join('..', UNIT) },
  ];
}

function launchd({ bin }: HomePaths, env: Environment): Entry[] {
  const cw = join(bin, 'cw').replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  const text = `<?xml version="1.0" encoding="UTF-8"?>
<!-- ${MARK} -->
<plist version="1.0">
<dict>
  <key>Label</key><string>${LABEL}</string>
  <key>ProgramArguments</key><array><string>${cw}</string><string>agent</string><string>start</string></array>
  <key>RunAtLoad</key><true/>
  <key>AbandonProcessGroup</key><true/>
</dict>
</plist>
`;
  return [{ path: join(userHome(env), 'Library', 'LaunchAgents', `${LABEL}.plist`), text }];
}

/** The code page lets cmd read a path that is not ASCII. */
function startupFolder({ bin }: HomePaths, env: Environment): Entry[] {
  const roaming = env.APPDATA || join(userHome(env), 'AppData', 'Roaming');
  const cw = join(bin, 'cw.exe').replaceAll('%', '%%');
  const text = ['@echo off', `rem ${MARK}`, 'chcp 65001 >nul', `"${cw}" agent start`, ''].join('\r\n');
  return [{ path: join(roaming, 'Microsoft', 'Windows', 'Start Menu', 'Programs', 'Startup', 'CmdWarden.cmd'), text }];
}

/** Each starts the home's own `cw`, which outlives the package and finds its Node. */
export const LOGIN_ENTRIES = { linux: systemd, darwin: launchd, win32: startupFolder };
