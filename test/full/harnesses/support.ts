import { PASSPHRASE, type World } from '../../rig';

/** A login, a clone and a pull request, then `cw setup`, with only the world's own tools in sight. */
export async function protect(world: World, flags = '') {
  world.login();
  world.github.addPullRequest({ repo: 'acme/widgets', title: 'An open change', headRefName: 'open' });
  await world.clone({ push: true });
  await world.terminal.ok(`cw setup --yes --stdin ${flags}`, { input: PASSPHRASE, env: { PATH: world.bin } });
  world.env.PATH = `${world.paths.bin}:${world.env.PATH}`;
}
