// On macOS, CmdWarden Vault in the person's Applications: a bundle whose program is a script.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../classify/types';
import { isReadOnly, missingFolders, tilde, toRaw, userHome, writeRaw } from '../common/user-files';
import { shellQuote } from '../diagnostics/printable';
import type { Journal } from '../harden/journal';
import type { HomePaths } from '../home/paths';

const NAME = 'CmdWarden Vault';
// A script has no processor of its own, so without the last key macOS would ask for Rosetta.
const INFO = `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>CFBundleName</key><string>${NAME}</string>
  <key>CFBundleIdentifier</key><string>cmdwarden.vault</string>
  <key>CFBundlePackageType</key><string>APPL</string>
  <key>CFBundleExecutable</key><string>open-vault</string>
  <key>LSUIElement</key><true/>
  <key>LSArchitecturePriority</key><array><string>arm64</string><string>x86_64</string></array>
</dict>
</plist>
`;

/** Says what changed. It is added once, so that an app that the person moved or deleted stays so. */
export function addApplication(paths: HomePaths, env: Environment, journal: Journal): string[] {
  const app = join(userHome(env), 'Applications', `${NAME}.app`);
  if (journal.data.application || existsSync(app) || isReadOnly(app)) return [];
  journal.record((data) => {
    data.application = app;
    data.createdFolders.push(...missingFolders(app));
  });
  const script = `#!/bin/sh\nexec ${shellQuote(join(paths.bin, 'cw'))} vault --from-menu\n`;
  writeRaw(join(app, 'Contents/MacOS/open-vault'), toRaw(script), 0o755);
  writeRaw(join(app, 'Contents/Info.plist'), INFO, 0o644);
  return [`added ${tilde(app, env)}`];
}

export function removeApplication(env: Environment, journal: Journal): string[] {
  const app = journal.data.application;
  if (!app) return [];
  rmSync(app, { recursive: true, force: true });
  journal.record((data) => delete data.application);
  return [`removed ${tilde(app, env)}`];
}
