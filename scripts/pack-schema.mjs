// Brings shims/pack.schema.json up to date with src/classify/pack-schema.ts. A test fails when it is stale.
import { writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const { outputFiles } = await build({
  entryPoints: ['src/classify/pack-schema.ts'],
  bundle: true,
  format: 'esm',
  platform: 'node',
  write: false,
});
const { packJsonSchema } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
writeFileSync('shims/pack.schema.json', `${JSON.stringify(packJsonSchema(), null, 2)}\n`);
