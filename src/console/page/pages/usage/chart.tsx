import { type ReactElement, useState } from 'react';
import type { UsageBucket } from '../../../usage';
import { Loaded, Panel } from '../../parts/basics';
import { useQuery } from '../../query';
import { capitalised } from '../../text';

const RANGES = { day: 'Last 24 hours', week: 'Last 7 days', month: 'Last 30 days' };
type Range = keyof typeof RANGES;

const SERIES = ['allowed', 'asked', 'denied'] as const;
const COLUMNS: Record<Range, number> = { day: 24, week: 7, month: 30 };
const LABEL_EVERY: Record<Range, number> = { day: 4, week: 1, month: 5 };
const HOUR = new Intl.DateTimeFormat(undefined, { hour: 'numeric' });
const DAY = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });

/** Local hours or days, oldest first. */
function columnStarts(range: Range): number[] {
  return Array.from({ length: COLUMNS[range] }, (_, index) => {
    const [start, back] = [new Date(), COLUMNS[range] - 1 - index];
    if (range === 'day') return start.setMinutes(0, 0, 0) - back * 3600_000;
    start.setDate(start.getDate() - back);
    return start.setHours(0, 0, 0, 0);
  });
}

function sum(buckets: UsageBucket[], names: readonly (typeof SERIES)[number][] = SERIES): number {
  return buckets.reduce((total, bucket) => total + names.reduce((part, name) => part + bucket[name], 0), 0);
}

/** The next even, round number, so that half of it is a whole one too. */
function axisTop(most: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(most, 1)));
  return unit * Math.max(2, 2 * Math.ceil(most / unit / 2));
}

function Bars({ range, starts, buckets }: { range: Range; starts: number[]; buckets: UsageBucket[] }): ReactElement {
  const columns = starts.map((from, index) =>
    buckets.filter(({ start }) => start >= from && start < (starts[index + 1] ?? Infinity)),
  );
  const top = axisTop(Math.max(...columns.map((column) => sum(column))));
  const counts = (part: UsageBucket[]): string => SERIES.map((name) => `${sum(part, [name])} ${name}`).join(', ');
  const label = (index: number): string => (range === 'day' ? HOUR : DAY).format(starts[index]);
  return (
    <div className="usage">
      <dl className="totals">
        {SERIES.map((name) => (
          <div key={name} className={name}>
            <dt>{capitalised(name)}</dt>
            <dd>{sum(columns.flat(), [name]).toLocaleString()}</dd>
          </div>
        ))}
      </dl>
      <div className="chart" role="img" aria-label={`${RANGES[range]}: ${counts(columns.flat())}`}>
        <div className="axis">
          {[top, top / 2, 0].map((tick) => (
            <span key={tick}>{tick.toLocaleString(undefined, { notation: 'compact' })}</span>
          ))}
        </div>
        <div className="plot">
          {columns.map((column, index) => (
            <div key={starts[index]} className="column" title={`${label(index)}: ${counts(column)}`}>
              {SERIES.filter((name) => sum(column, [name]) > 0).map((name) => (
                <div key={name} className={`bar ${name}`} style={{ height: `${(100 * sum(column, [name])) / top}%` }} />
              ))}
              {(columns.length - 1 - index) % LABEL_EVERY[range] === 0 && <span>{label(index)}</span>}
            </div>
          ))}
        </div>
      </div>
    </div>
  );
}

export function Chart(): ReactElement {
  const [range, setRange] = useState<Range>('day');
  const starts = columnStarts(range);
  const query = useQuery('page.usage', { since: new Date(starts[0]!).toISOString() }, 'audit');
  const ranges = (
    <select aria-label="Period of the chart" value={range} onChange={({ target }) => setRange(target.value as Range)}>
      {Object.entries(RANGES).map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
  return (
    <Panel title="Activity" actions={ranges}>
      <div className="chart-room">
        <Loaded query={query}>{(buckets) => <Bars range={range} starts={starts} buckets={buckets} />}</Loaded>
      </div>
    </Panel>
  );
}
