import { expect, test } from '@jest/globals';
import { EXPORT_FORMATS } from '../../src/console/export';

const row = (reason) => ({ time: 't', tool: 'gh', args: ['pr'], chain: [], cwd: '/', why: '', reason });

test.each([
  ['=1+1', `"'=1+1"`],
  ['  @SUM(A1)', `"'  @SUM(A1)"`],
  ['-2+3', `"'-2+3"`],
  ['a;=1+1', `"a;'=1+1"`],
  ['say "hi", ok', '"say ""hi"", ok"'],
  ['\t=1\r\n=2', '"\\u{9}=1\\u{d}\\n=2"'],
])('the reason %j stays text in a spreadsheet', (reason, cell) => {
  expect(EXPORT_FORMATS.csv.row(row(reason))).toContain(`,${cell},`);
});
