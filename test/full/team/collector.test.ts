import { copyFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { expectRefusal, hardened } from '../../e2e/shim/support';
import { PASSPHRASE, waitFor, worlds } from '../../rig';
import { checkout } from '../../rig/tools';

const startWorld = worlds();

async function sparePort(world) {
  const spare = createServer();
  const port = await world.listen(spare);
  await new Promise((resolve) => spare.close(resolve));
  return port;
}

test('a real collector gets every row once, masked, across its outage and a restart of the agent', async () => {
  const world = await hardened(await startWorld());
  const [port, file, program] = [await sparePort(world), world.write('rows.json', ''), world.path('../otelcol')];
  copyFileSync(join(checkout, '.cache/tools/collector/otelcol'), program);
  const config = {
    receivers: { otlp: { protocols: { http: { endpoint: `127.0.0.1:${port}` } } } },
    exporters: { file: { path: file, append: true, flush_interval: '50ms' } },
    service: {
      telemetry: { metrics: { level: 'none' } },
      pipelines: { logs: { receivers: ['otlp'], exporters: ['file'] } },
    },
  };
  const startCollector = async () => {
    const collector = world.system.start([program, '--config', world.write('otel.yaml', JSON.stringify(config))]);
    await collector.waitForStderr('Everything is ready');
    return collector;
  };
  const records = () =>
    (world.read(file).match(/.+\n/g) ?? [])
      .flatMap((line) => JSON.parse(line).resourceLogs[0].scopeLogs[0].logRecords)
      .map((record) => ({ ...record, ...Object.fromEntries(record.attributes.map(({ key, value }) => [key, value])) }));
  const caughtUp = async () => {
    const logged = (await world.cwJson('audit')).reverse();
    await waitFor('the last row', () => records().length >= logged.length);
    expect(records().map((record) => [+record['cmdwarden.seq'].intValue, record.timeUnixNano])).toEqual(
      logged.map(({ seq, time }) => [seq, `${Date.parse(time)}000000`]),
    );
  };

  const first = await startCollector();
  await world.terminal.ok('gh pr list --head saved-only-later');
  await world.terminal.ok('cw save LATER', { input: 'saved-only-later' });
  expect((await world.terminal.sh(`cw audit export http://127.0.0.1:${port}/wrong`)).stderr).toContain('answered 404');
  await world.terminal.ok(`cw audit export http://127.0.0.1:${port}`);
  await caughtUp();

  first.kill('SIGKILL');
  await first.done;
  // The log shortens this argument in the middle of a character.
  const long = `x${'🦊'.repeat(600)}`;
  expectRefusal(await world.harness().sh(['gh', 'issue', 'create', '-t', 'Zoë\n"', '-b', long]), 'CW_NO_GATE');
  expectRefusal(await world.terminal.sh('cw audit export'), 'CW_UPSTREAM');
  await world.terminal.ok('cw agent stop');
  await world.terminal.ok('cw unlock --stdin', { input: PASSPHRASE });
  await world.terminal.ok('git fetch');
  await startCollector();
  await caughtUp();

  expect(world.read(file)).not.toContain('saved-only-later');
  expect(records().find(({ severityText }) => severityText === 'WARN')).toMatchObject({
    body: { stringValue: expect.stringContaining('deny: gh issue create -t Zoë\n" -b x🦊') },
    'cmdwarden.target.repo': { stringValue: 'acme/widgets' },
  });
});
