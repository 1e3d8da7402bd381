// The Session Agent. The runner starts it with an empty environment, its listening socket and its lock.
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { homePaths } from '../src/home/paths';

const [root = '', handover] = process.argv.slice(2);
const paths = homePaths(root);
const { id } = JSON.parse(readFileSync(join(import.meta.dirname, 'build.json'), 'utf8')) as { id: string };
const homeCopy = join(paths.runtime, id, 'agent.mjs');

// Parts load on first use, so it runs from the home's copy, which stays when the package is replaced.
if (existsSync(homeCopy) && realpathSync(homeCopy) !== import.meta.filename) await import(pathToFileURL(homeCopy).href);
else await (await import('./lifecycle')).startAgent(paths, id, handover !== undefined);
