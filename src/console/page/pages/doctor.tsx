import { CircleCheck, CircleX, type LucideIcon, RefreshCw, TriangleAlert } from 'lucide-react';
import type { ReactElement } from 'react';
import { CwError } from '../../../diagnostics/error';
import type { Finding } from '../../../doctor/finding';
import { call } from '../link';
import { ActionButton } from '../parts/actions';
import { Badge, Loaded, Panel, type Tone } from '../parts/basics';
import { refreshAll, useQuery } from '../query';
import { capitalised, plural, Prose } from '../text';

/** The worst first. */
const LOOKS: Record<Finding['status'], { icon: LucideIcon; tone: Tone }> = {
  problem: { icon: CircleX, tone: 'bad' },
  warning: { icon: TriangleAlert, tone: 'warn' },
  ok: { icon: CircleCheck, tone: 'good' },
};

async function mend(): Promise<string[]> {
  const { fixed, findings } = await call('page.doctor', { fix: true });
  const obstacle = findings.find(({ check }) => check === 'fix');
  if (obstacle) throw new CwError('CW_CONFIG', obstacle.message, obstacle.fix);
  return fixed.length > 0 ? fixed : ['Nothing needed changing.'];
}

function Check({ status, check, code, message, fix, remedy }: Finding): ReactElement {
  const { icon: Icon, tone } = LOOKS[status];
  return (
    <li>
      <Icon className={`mark ${tone}`} role="img" aria-hidden={false} aria-label={status} />
      <strong className="check">{capitalised(check)}</strong>
      <div className="grow">
        <p>
          <Prose text={message} /> {code && <Badge tone={tone}>{code}</Badge>}
        </p>
        {fix && (
          <p className="quiet">
            <Prose text={fix} />
          </p>
        )}
      </div>
      {remedy && (
        <ActionButton look="primary" label={`Fix ${check}`} action={mend}>
          Fix
        </ActionButton>
      )}
    </li>
  );
}

export function Doctor(): ReactElement {
  const query = useQuery('page.doctor', { fix: false });
  // That check is of whoever asks, and here the console does.
  const findings = query.data?.findings.filter(({ check }) => check !== 'launcher') ?? [];
  const having = (status: string): Finding[] => findings.filter((each) => each.status === status);
  const [problems, warnings] = [having('problem').length, having('warning').length];
  const title = !query.data ? 'Checking…' : problems > 0 ? `${plural(problems, 'problem')} found` : 'No problems found';
  const again = (
    <button aria-busy={query.isFetching} onClick={refreshAll}>
      <RefreshCw /> Check again
    </button>
  );
  return (
    <Panel
      title={title}
      note={query.data && `${plural(having('ok').length, 'check')} passed, with ${plural(warnings, 'warning')}.`}
      actions={again}
    >
      <Loaded query={query}>
        {() => (
          <ul className="rows">
            {Object.keys(LOOKS)
              .flatMap(having)
              .map((finding) => (
                <Check key={finding.check + finding.message} {...finding} />
              ))}
          </ul>
        )}
      </Loaded>
    </Panel>
  );
}
