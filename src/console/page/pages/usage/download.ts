import type { AuditFilter } from '../../../../audit/types';
import { EXPORT_FORMATS, type ExportFormat } from '../../../export';
import { call } from '../../link';
import { plural } from '../../text';

const ROWS_PER_REQUEST = 1000;

/** Every row that the filter matches, a part at a time, so that the agent never holds them all. */
export async function download(filter: AuditFilter, extension: keyof typeof EXPORT_FORMATS): Promise<string> {
  const format: ExportFormat = EXPORT_FORMATS[extension];
  const parts: BlobPart[] = [format.head];
  let count = 0;
  for (let before: number | undefined, isDone = false; !isDone;) {
    const rows = await call('page.audit', { ...filter, before, limit: ROWS_PER_REQUEST });
    parts.push(new Blob(rows.map((row) => format.row(row, count++))));
    before = rows.at(-1)?.seq;
    isDone = rows.length < ROWS_PER_REQUEST;
  }
  const href = URL.createObjectURL(new Blob([...parts, format.tail], { type: format.type }));
  Object.assign(document.createElement('a'), { href, download: `cmdwarden-audit.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return `Exported ${plural(count, 'row')}.`;
}
