import { RefreshCw, ShieldCheck } from 'lucide-react';
import type { ReactElement } from 'react';
import { CwError } from '../../../diagnostics/error';
import { contained } from '../../../gate/describe';
import { type Detector, DETECTORS, type Finding, type ScanReport } from '../../../scan/types';
import { call } from '../link';
import { ActionButton } from '../parts/actions';
import { Badge, CommandToCopy, Empty, Loaded, Panel } from '../parts/basics';
import { refreshAll, useQuery } from '../query';
import { capitalised, plural, Prose, shortPath } from '../text';

/** Of each detector. */
const MAX_ROWS = 100;

async function fix(findings: Finding[]): Promise<string[]> {
  const outcomes = await call('page.fix', { ids: findings.map(({ id }) => id) });
  const failure = outcomes.find(({ error }) => error)?.error;
  if (failure) throw new CwError('CW_CONFIG', failure.message, failure.fix);
  if (outcomes.length === 0) return ['That secret is no longer there.'];
  return outcomes.flatMap(({ command, notes }) => [`Ran \`${command}\`.`, ...notes]);
}

function Row({ finding }: { finding: Finding }): ReactElement {
  const { what, name, place, preview, note, action } = finding;
  return (
    <li>
      <div className="grow">
        <p>
          <strong>{contained(capitalised(what))}</strong> {name && <code>{contained(name)}</code>}
        </p>
        <p className="quiet">
          {contained(place)} · <span className="mono">{contained(preview)}</span>
        </p>
        <CommandToCopy text={finding.fix} />
        {note && (
          <p className="quiet">
            <Prose text={note} />
          </p>
        )}
      </div>
      {action && (
        <ActionButton label={`Fix ${place}`} action={() => fix([finding])}>
          Fix
        </ActionButton>
      )}
    </li>
  );
}

function Group({ title, findings }: { title: string; findings: Finding[] }): ReactElement {
  return (
    <Panel title={title} actions={<Badge>{plural(findings.length, 'finding')}</Badge>}>
      <ul className="rows">
        {findings.slice(0, MAX_ROWS).map((finding) => (
          <Row key={finding.id} finding={finding} />
        ))}
      </ul>
      {findings.length > MAX_ROWS && (
        <p className="legend">
          <span>
            <Prose text={`\`cw scan\` lists the other ${findings.length - MAX_ROWS}.`} />
          </span>
        </p>
      )}
    </Panel>
  );
}

function summaryOf({ files, unreadable }: ScanReport): string {
  const missed = unreadable.slice(0, 3).map(({ path }) => shortPath(path));
  return `Looked at ${plural(files, 'file')}.${missed.length > 0 ? ` ${unreadable.length} could not be read, such as ${missed.join(', ')}.` : ''}`;
}

export function Detectors(): ReactElement {
  const query = useQuery('page.scan', {});
  const { findings = [], omitted = 0 } = query.data ?? {};
  const fixable = findings.filter(({ action }) => action);
  const title = !query.data
    ? 'Scanning…'
    : `${findings.length > 0 ? plural(findings.length + omitted, 'secret') : 'No secrets'} in plain text`;
  const actions = (
    <>
      <button aria-busy={query.isFetching} onClick={refreshAll}>
        <RefreshCw /> Scan again
      </button>
      {fixable.length > 1 && (
        <ActionButton look="primary" question={`Move ${fixable.length} into the vault?`} action={() => fix(fixable)}>
          Fix all
        </ActionButton>
      )}
    </>
  );
  const advice =
    'Scan again after you log in to a tool or clone a project. For one folder in full, run `cw scan FOLDER`.';
  return (
    <>
      <Panel title={title} note={query.data && summaryOf(query.data)} actions={actions}>
        <Loaded query={query}>
          {() => findings.length === 0 && <Empty icon={ShieldCheck} title="Nothing to fix" text={advice} />}
        </Loaded>
      </Panel>
      {(Object.keys(DETECTORS) as Detector[]).map((detector) => {
        const own = findings.filter((finding) => finding.detector === detector);
        return own.length > 0 && <Group key={detector} title={DETECTORS[detector]} findings={own} />;
      })}
    </>
  );
}
