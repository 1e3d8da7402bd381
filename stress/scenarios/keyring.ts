import { codeOf, FETCH, onStage, READ, wasReleased } from '../stage';
import { type Scenario, times } from '../trial';

const LOCK = `dbus-send --print-reply --dest=org.freedesktop.secrets /org/freedesktop/secrets \\
  org.freedesktop.Secret.Service.Lock array:objpath:/org/freedesktop/secrets/collection/login`;

export const keyring: Scenario = (trial) =>
  onStage({}, async (world, recoveryCode) => {
    const { terminal } = world;
    const count = trial.size(200, 5);
    const burst = () => Promise.all(times(count, () => terminal.sh(READ)));

    const [during] = await Promise.all([burst(), terminal.ok(LOCK)]);
    if (trial.sabotage) await terminal.ok('cw lock');
    for (const outcome of [...during, ...(await burst())])
      trial.check('A vault that is open stays open', wasReleased(outcome), outcome);

    await terminal.ok('cw agent stop');
    if (trial.sabotage) await terminal.ok('cw unlock --stdin', { input: recoveryCode });
    for (const outcome of await burst()) {
      const isClear = codeOf(outcome) === 'CW_LOCKED' && outcome.stderr.includes('keyring');
      trial.check('A new agent releases nothing, and names the keyring', isClear, outcome);
    }

    const input = trial.sabotage ? 'not the code' : recoveryCode;
    const after = await terminal.sh(`git config user.name && cw lock && cw unlock --stdin && ${FETCH}`, { input });
    trial.check('Local commands go on, and the recovery code opens the vault', after.status === 0, after);
    trial.figures.push(`gnome-keyring locks under bursts of ${count} calls.`);
  });
