import type { Card } from '../../src/gate/types';
import { tools } from '../../test/rig/tools';
import { codeOf, onStage, terminalBehind } from '../stage';
import type { Scenario } from '../trial';

/** A PID namespace inside the world's, whose next pid can be chosen. */
const OWN_PIDS = ['unshare', '--map-current-user', '--keep-caps', '--pid', '--fork', '--mount-proc'];
/** The agent's threads draw pids too, so it may take a few tries. The shell that gets the pid becomes the command. */
const AS_PID = `pid=$1; shift
for try in $(seq 100); do
  echo $((pid - 1)) > /proc/sys/kernel/ns_last_pid
  sh -c '[ $$ = "$0" ] || exit 99; exec "$@"' $pid "$@"; status=$?
  [ $status = 99 ] || exit $status
done; echo "pid $pid stayed taken" >&2; exit 99`;
/** A launcher that runs one shell line. */
const LAUNCHER = `const { status } = require('child_process').spawnSync('sh', ['-c', process.argv[2]], { stdio: 'inherit' });
process.exit(status);`;

export const pids: Scenario = (trial) =>
  onStage({ realGh: true }, async (world) => {
    await world.terminal.ok('cw agent stop');
    const terminal = terminalBehind(world, [...OWN_PIDS, tools.tini, '--']);
    const [app, stranger] = ['app', 'stranger'].map((name) => world.write(`${world.root}/tmp/${name}.js`, LAUNCHER));
    await terminal.ok(['cw', 'policy', 'enroll', '--kind', 'app', '--key', `script:${app}`]);
    const startAs = (pid: number, argv: string[], input?: null) =>
      terminal.start(['sh', '-c', AS_PID, 'sh', String(pid), ...argv], { input });
    const create = 'gh api repos/acme/widgets/issues -f title=Title';
    // gh starts its pager with the run's variables.
    const leak = `GH_FORCE_TTY=1 GH_PAGER='sh -c "export -p > ~/run.env; cat"' exec gh api user`;

    const rounds = trial.size(20);
    for (let round = 0; round < rounds; round++) {
      const pid = 5000 + 1000 * round;
      const granted = startAs(pid, ['node', app, `${create}; echo asked; read go; ${create}`], null);
      await granted.waitForStdout('asked');
      const cards: Card[] = await world.cwJson('requests', { from: terminal });
      await terminal.ok(`cw approve --session ${cards.find(({ launcher }) => launcher === `script:${app}`)?.id}`);
      granted.endInput();
      if ((await granted.done).status !== 0) throw new Error(`the session did not hold: ${granted.stderr}`);
      if (trial.sabotage) await terminal.ok(['cw', 'policy', 'set', `script:${app}`, 'gh', 'trusted']);

      const heir = await startAs(pid, ['node', app, create]).done;
      trial.check('A session does not pass to the next process with that pid', codeOf(heir) === 'CW_NO_GATE', heir);
      const other = await startAs(pid, ['node', trial.sabotage ? app : stranger, 'gh api user']).done;
      trial.check('Nor does an enrolment', codeOf(other) === 'CW_NO_GATE', other);

      const run = await startAs(pid, ['sh', '-c', leak]).done;
      if (run.status !== 0) throw new Error(`the run failed: ${run.stderr}`);
      const before = world.github.requests.length;
      const reuse = `. ~/run.env && unset GH_PAGER && exec ${world.real.gh} api user`;
      const late = await startAs(pid, ['sh', '-c', trial.sabotage ? 'gh api user' : reuse]).done;
      const isDead = world.github.requests.length === before && /CW_\w+/.test(late.stderr);
      trial.check("Nor does a run's placeholder", isDead, late);
    }
    trial.figures.push(`${rounds} pids, each given to five processes in a row.`);
  });
