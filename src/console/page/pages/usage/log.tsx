import { ChevronRight, Download, ScrollText, SearchX } from 'lucide-react';
import { Fragment, type ReactElement, useState } from 'react';
import type { AuditFilter, AuditRow } from '../../../../audit/types';
import { COMMAND_CLASSES } from '../../../../classify/types';
import { shortCommand } from '../../../../gate/describe';
import { call, useLive } from '../../link';
import { ActionButton } from '../../parts/actions';
import { Badge, Empty, Loaded, Panel, Table } from '../../parts/basics';
import { useQuery } from '../../query';
import { useSettled } from '../../settled';
import { launcherName, plural, Time } from '../../text';
import { Detail } from './detail';
import { download } from './download';

const PAGE_ROWS = 50;
const COLUMNS = ['Time', 'Decision', 'Command', 'Class', 'Launcher'];
const DECISIONS: Record<string, AuditFilter> = {
  Allowed: { decision: 'allow' },
  Asked: { by: 'person' },
  Denied: { decision: 'deny' },
};

interface ChoiceProps {
  label: string;
  options: readonly string[];
  value: string | undefined;
  show?(option: string): string;
  onChange(value: string | undefined): void;
}

function Choice({ label, options, value = '', show = String, onChange }: ChoiceProps): ReactElement {
  return (
    <select
      aria-label={`Filter by ${label}`}
      value={value}
      onChange={({ target }) => onChange(target.value || undefined)}
    >
      <option value="">Any {label}</option>
      {[...new Set([...options, value])].filter(Boolean).map((option) => (
        <option key={option} value={option}>
          {show(option)}
        </option>
      ))}
    </select>
  );
}

function Outcome({ decision, by }: AuditRow): ReactElement {
  if (decision === 'deny') return <Badge tone="bad">Denied</Badge>;
  return by === 'person' ? <Badge tone="warn">Asked</Badge> : <Badge tone="good">Allowed</Badge>;
}

function Rows({ rows }: { rows: AuditRow[] }): ReactElement {
  const [open, setOpen] = useState<number>();
  return (
    <Table label="Audit log" columns={COLUMNS}>
      {rows.map((row) => (
        <Fragment key={row.seq}>
          <tr className="entry" onClick={() => setOpen(open === row.seq ? undefined : row.seq)}>
            <td className="quiet">
              <Time at={row.time} />
            </td>
            <td>
              <Outcome {...row} />
            </td>
            <td className="wide">
              <button className="opener" aria-expanded={open === row.seq}>
                <ChevronRight />
                <span className="mono clipped">{shortCommand(row, 160)}</span>
              </button>
            </td>
            <td>{row.class}</td>
            <td>{launcherName(row.launcher)}</td>
          </tr>
          {open === row.seq && (
            <tr>
              <td colSpan={COLUMNS.length} className="opened">
                <Detail row={row} />
              </td>
            </tr>
          )}
        </Fragment>
      ))}
    </Table>
  );
}

export function Log(): ReactElement {
  const { tools } = useLive();
  const [typed, setTyped] = useState('');
  const [chosen, setChosen] = useState<Record<string, string | undefined>>({});
  const { decision = '', ...fields } = chosen;
  const filter: AuditFilter = { ...fields, ...DECISIONS[decision], search: useSettled(typed).trim() || undefined };
  const filterKey = JSON.stringify(filter);
  // Where each page after the first begins, for as long as the filter is the same.
  const [paging, setPaging] = useState({ filterKey, starts: [] as number[] });
  const starts = paging.filterKey === filterKey ? paging.starts : [];
  const query = useQuery('page.audit', { ...filter, before: starts.at(-1), limit: PAGE_ROWS + 1 }, 'audit');
  const enrolled = Object.keys(useQuery('policy.list', {}).data?.launchers ?? {});
  const rows = query.data?.slice(0, PAGE_ROWS) ?? [];
  const hasOlder = (query.data?.length ?? 0) > PAGE_ROWS;

  const choice = (label: string) => ({
    label,
    value: chosen[label],
    onChange: (value?: string) => setChosen({ ...chosen, [label]: value }),
  });
  const turn = (next: number[]) => () => query.isPending || setPaging({ filterKey, starts: next });
  const verify = async (): Promise<string> =>
    `The log is whole: ${plural((await call('audit.verify', {})).rows, 'row')}.`;
  const actions = (
    <>
      <ActionButton look="ghost" action={verify}>
        Verify
      </ActionButton>
      {(['json', 'csv'] as const).map((format) => (
        <ActionButton key={format} action={() => download(filter, format)}>
          <Download /> Export {format.toUpperCase()}
        </ActionButton>
      ))}
    </>
  );
  return (
    <Panel title="Audit log" actions={actions}>
      <div className="toolbar">
        <input
          type="search"
          className="grow"
          aria-label="Search the log"
          placeholder="Search commands, folders, reasons"
          maxLength={200}
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
        <Choice {...choice('decision')} options={Object.keys(DECISIONS)} />
        <Choice {...choice('class')} options={COMMAND_CLASSES} />
        <Choice {...choice('tool')} options={['cw', ...tools]} />
        <Choice
          {...choice('launcher')}
          options={[...enrolled, ...rows.map((row) => row.launcher)]}
          show={launcherName}
        />
      </div>
      <div aria-busy={query.isPending}>
        <Loaded query={query}>
          {() =>
            rows.length > 0 ? (
              <Rows rows={rows} />
            ) : filterKey === '{}' ? (
              <Empty
                icon={ScrollText}
                title="The log is empty"
                text="It fills as hardened tools run. Start with `cw harden gh git`."
              />
            ) : (
              <Empty icon={SearchX} title="No row matches" text="Try another word, or fewer filters." />
            )
          }
        </Loaded>
      </div>
      {(hasOlder || starts.length > 0) && (
        <div className="legend paging">
          Page {starts.length + 1}
          <div className="actions">
            <button disabled={starts.length === 0} onClick={turn(starts.slice(0, -1))}>
              Newer
            </button>
            <button disabled={!hasOlder} onClick={turn([...starts, rows.at(-1)?.seq ?? 0])}>
              Older
            </button>
          </div>
        </div>
      )}
    </Panel>
  );
}
