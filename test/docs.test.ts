import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { FIXES } from '../src/diagnostics/codes';
import { checkout } from './rig/tools';

const read = (path) => readFileSync(join(checkout, path), 'utf8');
const pages = readdirSync(join(checkout, 'docs'))
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);
const linksIn = (page) =>
  [...read(page).matchAll(/\[([^\]]+)\]\((?!https?:|#)([^)#]+)[^)]*\)/g)].map(([, text, target]) => ({
    text,
    path: join(dirname(page), target),
  }));

test('docs/diagnostics.md has a row for each code, and for no other', () => {
  const rows = [...read('docs/diagnostics.md').matchAll(/^\| `(CW_\w+)` /gm)].map(([, code]) => code);
  expect(rows.filter((code) => code !== 'CW_REASON').sort()).toEqual(Object.keys(FIXES).sort());
});

test('every link leads to a file', () => {
  const links = ['README.md', 'SECURITY.md', ...pages].flatMap(linksIn);
  expect(links.filter(({ path }) => !existsSync(join(checkout, path)))).toEqual([]);
});

test('every link to a heading finds it', () => {
  const anchorsOf = (page) =>
    [...read(page).matchAll(/^#+ (.+)/gm)].map(([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = ['README.md', 'SECURITY.md', ...pages].flatMap((page) =>
    [...read(page).matchAll(/\]\(([\w./-]*)#([^)]+)\)/g)]
      .filter(([, target, anchor]) => !anchorsOf(target ? join(dirname(page), target) : page).includes(anchor))
      .map(([link]) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test('the README lists every page', () => {
  const listed = linksIn('README.md').map(({ path }) => path);
  expect(pages.filter((page) => !listed.includes(page))).toEqual([]);
});

test('each test that the threat model names exists', () => {
  const named = linksIn('docs/threat-model.md').filter(({ path }) => path.startsWith('test/'));
  expect(named.length).toBeGreaterThan(0);
  expect(named.filter(({ text, path }) => !read(path).includes(text))).toEqual([]);
});
