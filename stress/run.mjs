// `npm run stress`: sets up as the tests do, bundles the scenarios, and runs them.
import { pathToFileURL } from 'node:url';
import { build, fetchTestTools } from '../scripts/setup/steps.mjs';

fetchTestTools();
build();
const { bundleStress } = await import('./bundle.mjs');
await import(pathToFileURL(bundleStress()).href);
