import { expect, test } from '@jest/globals';
import { mergeEntries, Tokens } from '../../agent/tools/az-tokens';
import { formatEntries, parseEntries, TOKEN_CACHE } from '../../src/logins/az-store';

const refreshToken = (secret: string, time = 1) => ({ secret, last_modification_time: String(time) });
const cache = (sections: object) => parseEntries(JSON.stringify(sections))!;
const sectionsOf = (entries: ReturnType<typeof cache>) => JSON.parse(formatEntries(TOKEN_CACHE, entries));
const before = cache({ RefreshToken: { ann: refreshToken('first'), bob: refreshToken('bobs') } });

test('of two runs that renew at once, the newer token stays, whichever ends last', () => {
  const older = cache({ RefreshToken: { ann: refreshToken('second', 2), bob: refreshToken('bobs 2', 2) } });
  const newer = cache({ RefreshToken: { ann: refreshToken('third', 3), bob: refreshToken('bobs') } });
  for (const [first, last] of [
    [older, newer],
    [newer, older],
  ]) {
    const merged = mergeEntries(before, last, mergeEntries(before, first, before, false), false);
    expect(sectionsOf(merged).RefreshToken).toMatchObject({ ann: { secret: 'third' }, bob: { secret: 'bobs 2' } });
  }
});

test('a run that renews does not bring back an account that was logged out meanwhile', () => {
  const renewed = cache({ RefreshToken: { ann: refreshToken('second', 2), bob: refreshToken('bobs') } });
  const now = cache({ RefreshToken: { bob: refreshToken('bobs') } });
  expect(mergeEntries(before, renewed, now, false)).toEqual(now);
});

test("editing a run's cache neither uncovers, drops nor plants a refresh token", () => {
  const tokens = new Tokens();
  const { ann } = sectionsOf(tokens.sealed(before)).RefreshToken;
  const left = cache({ IdToken: { ann }, AccessToken: { ann }, RefreshToken: { bob: refreshToken('planted', 9) } });
  expect(sectionsOf(tokens.opened(before, left, false))).toEqual({ ...sectionsOf(before), IdToken: { ann } });
});
