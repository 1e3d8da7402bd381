import { join } from 'node:path';
import type { Environment } from '../classify/types';
import { isWindows } from '../platform/choose';

function windowsVariables(root: string): Environment {
  const [home, { SYSTEMROOT = '', PATHEXT, TEMP, TMP }] = [join(root, 'home'), process.env];
  const [APPDATA, LOCALAPPDATA] = ['Roaming', 'Local'].map((name) => join(home, 'AppData', name));
  const [PATH, COMSPEC] = [`${join(root, 'bin')};${SYSTEMROOT}\\System32`, join(SYSTEMROOT, 'System32/cmd.exe')];
  return { USERPROFILE: home, APPDATA, LOCALAPPDATA, PATH, COMSPEC, SYSTEMROOT, PATHEXT, TEMP, TMP, SHELL: undefined };
}

/** An environment that leads to nothing of the user's, with `home` and `bin` under `root`. */
export function scratchEnvironment(root: string): Environment {
  return {
    HOME: join(root, 'home'),
    PATH: `${join(root, 'bin')}:/usr/bin:/bin`,
    SHELL: '/bin/bash',
    LANG: 'C.UTF-8',
    // With no address at all, libraries look for the user's real bus, and so their real keyring.
    DBUS_SESSION_BUS_ADDRESS: `unix:path=${root}/no-bus`,
    GIT_CONFIG_NOSYSTEM: '1',
    GH_NO_UPDATE_NOTIFIER: '1',
    GH_TELEMETRY: 'false',
    ...(isWindows && windowsVariables(root)),
  };
}
