import type { AuditRow } from '../audit/types';

interface AnyValue {
  stringValue?: string;
  intValue?: string;
  arrayValue?: { values: AnyValue[] };
}

const INFO = { severityNumber: 9, severityText: 'INFO' };
const WARN = { severityNumber: 13, severityText: 'WARN' };

function attributes(
  fields: object,
  prefix: string,
  mask: (text: string) => string,
): { key: string; value: AnyValue }[] {
  const valueOf = (field: unknown): AnyValue => {
    if (Array.isArray(field)) return { arrayValue: { values: field.map(valueOf) } };
    return Number.isInteger(field) ? { intValue: String(field) } : { stringValue: mask(String(field)) };
  };
  return Object.entries(fields).flatMap(([name, field]: [string, unknown]) => {
    if (field === null || field === undefined || (Array.isArray(field) && field.length === 0)) return [];
    const isGroup = typeof field === 'object' && !Array.isArray(field);
    return isGroup ? attributes(field, `${prefix}${name}.`, mask) : [{ key: prefix + name, value: valueOf(field) }];
  });
}

/** An `ExportLogsServiceRequest` in OTLP's JSON encoding. */
export function logsRequest(
  rows: AuditRow[],
  resource: Record<string, string>,
  mask: (text: string) => string,
): object {
  const logRecords = rows.map(({ time, ...row }) => ({
    // One time that a collector cannot read would hold up every row after it. Zero means unknown.
    timeUnixNano: Date.parse(time) > 0 ? `${Date.parse(time)}000000` : '0',
    ...(row.decision === 'deny' ? WARN : INFO),
    body: { stringValue: mask([`${row.decision}:`, row.tool, ...row.args].join(' ')) },
    attributes: attributes(row, 'cmdwarden.', mask),
  }));
  const scopeLogs = [{ scope: { name: 'cmdwarden.audit' }, logRecords }];
  return { resourceLogs: [{ resource: { attributes: attributes(resource, '', String) }, scopeLogs }] };
}
