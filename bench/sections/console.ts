import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from 'playwright-core';
import { segments } from '../../src/audit/segments';
import { waitFor } from '../../src/demo/wait';
import { openBrowser } from '../../test/rig/browser';
import { Screen } from '../../test/rig/screen';
import { type World, type WorldLauncher } from '../../test/rig/world';
import { Machine, PR_LIST } from '../machine';
import type { Row, Section, Table } from '../report';
import { median, minus, spread } from '../statistics';
import { fillLog, ROWS_PER_SEGMENT } from '../stock';
import { race, SILENT } from '../timer';

/** The most that the shim's overhead may grow by and count as unchanged, since runs differ by about as much. */
const UNCHANGED_MS = 1;

function timed(measure: string, samples: number[], goal?: number): Row {
  const met = goal === undefined ? undefined : { text: `< ${goal} ms`, met: median(samples) < goal };
  return { cells: { Measure: measure, Figure: `${spread(samples, 0)} ms` }, goal: met, samples: { samples } };
}

/** Settles with the time of the frame after the one that first holds such an element. */
function painted(page: Page, selector: string): Promise<number> {
  return page.evaluate(`new Promise((resolve) => new MutationObserver((_, observer) => {
    if (!document.querySelector(${JSON.stringify(selector)})) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(Date.now())));
  }).observe(document.body, { childList: true, subtree: true }))`);
}

/** From just before the shim starts. The command is then killed, since a denial would silence the next. */
async function cardTimes(harness: WorldLauncher, rounds: number, shown: (title: string) => Promise<number>) {
  const samples: number[] = [];
  for (let round = 0; round < rounds; round++) {
    const title = `round-${round}-end`;
    const onScreen = shown(title);
    await sleep(300);
    const command = harness.start(['bash', '-c', `echo $EPOCHREALTIME; exec gh issue create -b Body -t ${title}`]);
    const [started] = await command.waitForStdout(/[\d.]+(?=\n)/);
    samples.push((await onScreen) - Number(started) * 1000);
    command.kill('SIGKILL');
    await command.done;
    await sleep(200);
  }
  return samples;
}

async function inGate(world: World, harness: WorldLauncher, rounds: number): Promise<number[]> {
  const screen = await Screen.open(world);
  await screen.type('cw gate');
  await screen.waitFor('Watching the gate');
  const log = world.write('gate.log', '');
  const stamp = world.write('stamp.sh', `while read -r line; do echo "$EPOCHREALTIME $line"; done > ${log}\n`);
  await screen.tmux('pipe-pane', `bash ${stamp}`);
  const samples = await cardTimes(harness, rounds, async (title) => {
    const line = await waitFor('the card', () =>
      world
        .read(log)
        .split('\n')
        .find((each) => each.includes(title)),
    );
    return parseFloat(line) * 1000;
  });
  await screen.tmux('kill-server');
  return samples;
}

async function overhead(machine: Machine, rounds: number): Promise<number[]> {
  const command = { ...PR_LIST, output: SILENT };
  const times = await race(machine.world, { bare: machine.bare(command), gated: machine.gated(command) }, { rounds });
  return minus(times.gated, times.bare);
}

async function whileSearching<Result>(page: Page, work: Promise<Result>): Promise<Result> {
  let isDone = false;
  void work.finally(() => (isDone = true)).catch(() => undefined);
  for (let search = 0; !isDone; search++) {
    await page.getByRole('searchbox').fill(`nowhere-${search}`);
    await sleep(1500);
  }
  return work;
}

async function withLongLog(machine: Machine, page: Page, rounds: number): Promise<Row[]> {
  const { world } = machine;
  const agent = await machine.agentProbe();
  const { audit } = await race(world, { audit: { argv: ['cw', 'audit'], output: /gh pr view/ } }, { rounds });
  await overhead(machine, 10 * rounds);
  const closed = await overhead(machine, 10 * rounds);

  await page.goto(await world.terminal.ok('cw vault --no-open'));
  const firstPage: number[] = [];
  for (let round = 0; round < rounds; round++) {
    await page.getByRole('link', { name: 'Secret Gates' }).click();
    await page.getByRole('heading', { name: 'Passkeys' }).waitFor();
    const onScreen = painted(page, '.entry');
    const started = await page.evaluate<number>(`location.hash = 'usage', Date.now()`);
    firstPage.push((await onScreen) - started);
  }
  const until = async (text: RegExp, action: Promise<unknown>): Promise<number[]> => {
    const started = await action.then(Date.now);
    await page.getByText(text).waitFor();
    return [Date.now() - started];
  };
  const chart = await until(
    /^\d{3},\d{3}$|^\d,\d{3},\d{3}$/,
    page.getByLabel('Period of the chart').selectOption('month'),
  );
  const open = await overhead(machine, 10 * rounds);
  const search = await until(/No row matches/, page.getByRole('searchbox').fill('nowhere'));
  const searching = await whileSearching(
    page,
    sleep(500).then(() => overhead(machine, 10 * rounds)),
  );
  const peak = await agent.megabytes('VmHWM');

  const added = (when: string, samples: number[]): Row => ({
    cells: { Measure: `Shim overhead, console ${when}`, Figure: `${spread(samples)} ms` },
    goal:
      samples === closed
        ? undefined
        : { text: `within ${UNCHANGED_MS} ms`, met: median(samples) - median(closed) <= UNCHANGED_MS },
    samples: { samples },
  });
  return [
    timed('`cw audit`', audit, 300),
    timed('Secret Usage, first page, first visit', firstPage.slice(0, 1), 300),
    timed('Secret Usage, first page, later visits', firstPage.slice(1), 300),
    timed('The chart of the whole log, first time', chart),
    timed('A search of the whole log', search),
    added('closed', closed),
    added('open', open),
    added('searching', searching),
    {
      cells: { Measure: "The agent's peak RSS", Figure: `${peak.toFixed(0)} MB` },
      goal: { text: '< 150 MB', met: peak < 150 },
      samples: { megabytes: [peak] },
    },
  ];
}

export const desktopConsole: Section = ({ quick }) =>
  Machine.with({ instantGh: true }, async (machine): Promise<Table[]> => {
    const { world } = machine;
    const [rounds, rows] = quick ? [4, 200_000] : [11, 1_000_000];
    const harness = await world.enroll(world.harness());
    const gate = await inGate(world, harness, rounds);
    const { page } = await openBrowser(world);
    await page.goto(await world.terminal.ok('cw vault --no-open'));
    await page.getByRole('heading', { name: 'Passkeys' }).waitFor();
    const cards = await cardTimes(harness, rounds, () => painted(page, '.card'));
    await page.goto('about:blank');
    await fillLog(world, rows, 'own');
    const long = await withLongLog(machine, page, rounds);
    if (segments(world.paths.audit).length < rows / ROWS_PER_SEGMENT) throw new Error('rows of the log were dropped');
    return [
      {
        brief: { each: 'To the card: {Measure}', figure: '{Figure}', together: 'From a command to its card' },
        caption: `From a command's start to its card on screen, over ${rounds} rounds:`,
        rows: [timed('In the console', cards, 100), timed('In `cw gate`', gate, 100)],
      },
      {
        brief: { each: 'A million rows: {Measure}', figure: '{Figure}' },
        caption: `With ${rows.toLocaleString('en')} audit rows:`,
        rows: long,
      },
    ];
  });
