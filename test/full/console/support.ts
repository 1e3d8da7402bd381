import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Page } from 'playwright-core';
import { waitFor, type World } from '../../rig';
import { openBrowser } from '../../rig/browser';

export const PAGES = ['Secret Gates', 'Detectors', 'Hardened Tools', 'Secrets', 'Secret Usage', 'Doctor'];
const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

/** A hardened world with a clone, an enrolled harness, and the console open in a browser that the terminal started. */
export async function openConsole(world: World) {
  world.login();
  await world.clone({ push: true });
  await world.harden();
  const harness = await world.enroll(world.harness());
  const { page, context } = await openBrowser(world);
  page.setDefaultTimeout(40_000);
  await page.setViewportSize({ width: 1280, height: 800 });
  const faults: string[] = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  await page.goto(await world.terminal.ok('cw vault --no-open'));
  await page.getByRole('heading', { name: 'Launchers' }).waitFor();
  return { world, harness, page, context, faults };
}

export async function go(page: Page, name: string) {
  await page.getByRole('link', { name, exact: true }).click();
  await page.getByRole('heading', { name, level: 1 }).waitFor();
  await waitFor(`${name} to load`, async () => (await page.locator('.loading').count()) === 0);
}

/** The card, once it takes answers. */
export async function armedCard(page: Page, text: string | RegExp = '') {
  const card = page.getByRole('alertdialog').filter({ hasText: text });
  await card.locator('button[aria-disabled=false]').first().waitFor();
  return card;
}

export async function axeFindings(page: Page): Promise<string[]> {
  await page.evaluate(AXE);
  return page.evaluate(`axe.run().then(({ violations }) =>
    violations.filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .map(({ id, nodes }) => id + ': ' + nodes.map(({ html }) => html).join(' ')))`);
}

/** Gives the page a security key that is touched whenever it is asked. */
export async function plugInAuthenticator(page: Page) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('WebAuthn.enable');
  const { authenticatorId } = await devtools.send('WebAuthn.addVirtualAuthenticator', {
    options: { protocol: 'ctap2', transport: 'usb', hasUserVerification: true, isUserVerified: true },
  });
  return { forgetAll: () => devtools.send('WebAuthn.clearCredentials', { authenticatorId }) };
}
