import { resolve } from 'node:path';
import * as esbuild from 'esbuild';
import { root } from './project.mjs';

/** The folder of each npm package that has gone into a bundle. */
export const bundledPackages = new Set();

/** esbuild's `build`, which also notes whose code it took. */
export async function build(options) {
  const { metafile } = await esbuild.build({ ...options, metafile: true });
  for (const input of Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs))) {
    const folder = /^[^:]*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0];
    if (folder) bundledPackages.add(resolve(root, folder));
  }
}
