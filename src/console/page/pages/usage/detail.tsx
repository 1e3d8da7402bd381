import type { ReactElement } from 'react';
import type { AuditRow } from '../../../../audit/types';
import { commandLine } from '../../../../diagnostics/printable';
import { contained, describeClass, describeTarget } from '../../../../gate/describe';
import { Facts } from '../../parts/basics';

const DECIDERS: Record<AuditRow['by'], string> = {
  policy: 'Policy',
  session: 'A session grant',
  person: 'You',
  run: 'The command that called it',
  broker: 'The broker',
  gate: 'The gate',
};

export function Detail({ row }: { row: AuditRow }): ReactElement {
  const chain = row.chain.length > 0 && (
    <ol className="chain">
      {[...row.chain.toReversed(), row.tool].map((name, index) => (
        <li key={index}>
          <code>{contained(name)}</code>
        </li>
      ))}
    </ol>
  );
  return (
    <div className="detail">
      <p className="command">{contained(commandLine([row.tool, ...row.args]))}</p>
      <Facts
        rows={[
          ['Decided by', DECIDERS[row.by]],
          ['Why', row.why],
          ['Code', row.code],
          ['The agent says:', row.reason],
          ['Process chain', chain],
          ['Launcher', `${row.launcher} (${row.kind ?? 'not enrolled'})`],
          ['Class', describeClass(row.class)],
          ['Target', describeTarget(row.target ?? {})],
          ['Folder', row.cwd],
          ['Row', [row.seq, row.time, row.request && `request ${row.request}`].filter(Boolean).join(' · ')],
        ]}
      />
    </div>
  );
}
