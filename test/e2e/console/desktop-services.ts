import { createRequire } from 'node:module';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { programText } from '../../../src/demo/launcher/program';
import type { World } from '../../rig';

/** Runs inside the world, as text: a panel's tray watcher and notification service, which print what they are told. */
function servePanel() {
  const library = process.getBuiltinModule('node:module').createRequire('/')(process.argv[1]);
  const bus = library.sessionBus();
  const print =
    (member) =>
    (...args) => (console.log(JSON.stringify([member, ...args.slice(0, -1)])), 7);
  const serve = (name, path, methods) => {
    const object = Object.fromEntries(Object.keys(methods).map((member) => [member, print(member)]));
    bus.exportInterface({ ...object, GetCapabilities: () => ['body-markup'] }, path, { name, methods });
    bus.requestName(name, 0, () => console.log(`owns ${name}`));
  };
  serve('org.kde.StatusNotifierWatcher', '/StatusNotifierWatcher', { RegisterStatusNotifierItem: ['s', ''] });
  serve('org.freedesktop.Notifications', '/org/freedesktop/Notifications', {
    GetCapabilities: ['', 'as'],
    Notify: ['susssasa{sv}i', 'u'],
    CloseNotification: ['u', ''],
  });
}

/** Needs the session bus of `startKeyring`. */
export async function startPanel(world: World) {
  const entryPoints = [createRequire(import.meta.url).resolve('@homebridge/dbus-native')];
  const { outputFiles } = buildSync({
    entryPoints,
    bundle: true,
    platform: 'node',
    write: false,
    external: ['abstract-socket'],
  });
  const library = world.write(join(world.root, 'dbus.cjs'), outputFiles[0].text);
  const panel = world.system.start([process.execPath, '-e', programText(servePanel), library]);
  await panel.waitForStdout('owns org.freedesktop.Notifications');
  return panel;
}
