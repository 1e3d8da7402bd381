import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from './bundler.mjs';
import { root } from './project.mjs';

const MENU_ENTRY = 'cmdwarden-vault.desktop';

/** CmdWarden Vault's page: `page.html` and the files named `page*` that it loads, fonts included, and its menu entry. */
export function bundlePage(out) {
  copyFileSync(join(root, 'installers', MENU_ENTRY), join(out, MENU_ENTRY));
  const files = ['main.tsx', 'index.html', 'icon.svg'];
  return build({
    absWorkingDir: root,
    entryPoints: files.map((file) => ({ in: `src/console/page/${file}`, out: 'page' })),
    outdir: out,
    bundle: true,
    minify: true,
    format: 'esm',
    target: ['chrome129', 'firefox128', 'safari18'],
    assetNames: 'page-[name]',
    loader: { '.html': 'copy', '.svg': 'copy', '.woff2': 'file' },
    define: { 'process.env.NODE_ENV': '"production"' },
    logLevel: 'warning',
  });
}
