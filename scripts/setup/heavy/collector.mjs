// A real OpenTelemetry Collector. Neither Debian nor conda-forge has one, so it is built from its makers' modules.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { cached, fetchConda, isInstalled, root, run } from '../programs.mjs';

const source = join(root, 'scripts/setup/collector');
const modules = readFileSync(join(source, 'go.mod'), 'utf8').match(/(?<=^\t).+/gm);

cached('collector', modules, (dir) => {
  const go = isInstalled('go') ? 'go' : join(fetchConda('go', ['go-nocgo=1.26']), 'bin/go');
  cpSync(source, dir, { recursive: true });
  run(go, ['build', '-mod=mod', '-buildvcs=false', '-ldflags=-s -w', '-o', 'otelcol', '.'], { cwd: dir });
});
