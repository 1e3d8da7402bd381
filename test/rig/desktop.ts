import { join } from 'node:path';
import type { World } from './world';

/** Starts a session bus with an unlocked gnome-keyring, and points the world's environment at it. */
export async function startKeyring(world: World) {
  const runtime = world.mkdir(join(world.root, 'runtime'));
  // A bus of its own making keeps the socket in the world, and starts no service by itself.
  const config = world.write(
    join(runtime, 'bus.conf'),
    `<busconfig><type>session</type><listen>unix:path=${runtime}/bus</listen><auth>EXTERNAL</auth>
     <policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
     </busconfig>`,
  );
  const session = `
    printf test | gnome-keyring-daemon --foreground --unlock --components=secrets >/dev/null &
    until dbus-send --print-reply --dest=org.freedesktop.secrets /org/freedesktop/secrets/collection/login \\
      org.freedesktop.DBus.Properties.Get string:org.freedesktop.Secret.Collection string:Locked 2>&1 | grep -q false
    do sleep 0.02; done
    echo "ready $DBUS_SESSION_BUS_ADDRESS"; wait`;
  const keyring = world.system.start(['dbus-run-session', `--config-file=${config}`, '--', 'sh', '-c', session], {
    env: { XDG_RUNTIME_DIR: runtime },
  });
  [, world.env.DBUS_SESSION_BUS_ADDRESS] = await keyring.waitForStdout(/ready (\S+)\n/);
  return {
    async stop() {
      keyring.kill('SIGTERM', { group: true });
      await keyring.done;
    },
  };
}

/** Starts Xvfb, and points the world's environment at it. */
export async function startDisplay(world: World) {
  // Without namespaces the number must be free on the whole machine, as the proxy's port is.
  const display = `:${new URL(world.network.proxyUrl).port}`;
  const options = [
    '-displayfd',
    '1',
    '-nolisten',
    'tcp',
    '-nolisten',
    'unix',
    '-noreset',
    '-screen',
    '0',
    '1280x800x24',
  ];
  const server = world.system.start(['Xvfb', display, ...options]);
  await server.waitForStdout('\n');
  world.env.DISPLAY = display;
  return server;
}
