import { Wrench } from 'lucide-react';
import type { ReactElement } from 'react';
import { contained } from '../../../gate/describe';
import type { HardenReport } from '../../../harden/types';
import type { ToolRow } from '../../../protocol/console';
import { call, useLive } from '../link';
import { ActionButton } from '../parts/actions';
import { Badge, Empty, Loaded, Panel, Table } from '../parts/basics';
import { useQuery } from '../query';
import { shortPath } from '../text';

function linesOf({ changes, warnings, next }: HardenReport): string[] {
  const done = changes.length > 0 ? changes : ['Nothing needed changing.'];
  return [...done, ...warnings, ...next.map((step) => `In a terminal that is open already, run \`${step}\`.`)];
}

function HardenButton({ tool, keepLogin, hardened }: ToolRow): ReactElement {
  const { build } = useLive();
  const harden = async (): Promise<string[]> => linesOf(await call('harden', { tools: [tool], keepLogin, build }));
  return hardened ? (
    <ActionButton label={`Accept the new ${tool}`} question="Did you upgrade it?" action={harden}>
      Accept
    </ActionButton>
  ) : (
    <ActionButton label={`Harden ${tool}`} action={harden}>
      Harden
    </ActionButton>
  );
}

function Hardened(row: ToolRow): ReactElement {
  const { tool, pin, pinState, logins, keepLogin, sealed, runs } = row;
  const { build } = useLive();
  const unharden = async (): Promise<string[]> => linesOf(await call('unharden', { tools: [tool], build }));
  return (
    <tr>
      <th scope="row">
        <strong className="mono">{tool}</strong>
      </th>
      <td className="wide">
        {contained(pin?.version ?? '')} {pinState !== 'intact' && <Badge tone="bad">{pinState}</Badge>}
        <p className="quiet">
          {shortPath(pin?.path ?? '')} · <span title={`SHA-256 ${pin?.sha256}`}>{pin?.sha256.slice(0, 12)}</span>
        </p>
      </td>
      <td className="wide">
        {logins.length > 0 ? contained(logins.join(', ')) : <span className="quiet">None in the vault</span>}
        {keepLogin && <p className="quiet">The tool keeps its own copy.</p>}
      </td>
      <td className="wide">
        <Badge tone={sealed ? 'good' : 'warn'}>{sealed ? 'Sealed' : 'Not sealed'}</Badge>
        <p className="quiet">Gets {runs}</p>
      </td>
      <td className="end">
        <span className="actions">
          {pinState === 'changed' && <HardenButton {...row} />}
          <ActionButton look="ghost" label={`Unharden ${tool}`} question="Its login goes back." action={unharden}>
            Unharden
          </ActionButton>
        </span>
      </td>
    </tr>
  );
}

function Other(row: ToolRow): ReactElement {
  return (
    <tr>
      <th scope="row">
        <strong className="mono">{row.tool}</strong>
      </th>
      <td className="wide quiet">{row.path ? shortPath(row.path) : 'Not installed'}</td>
      <td className="end">{row.installed && <HardenButton {...row} />}</td>
    </tr>
  );
}

export function Tools(): ReactElement {
  return (
    <Loaded query={useQuery('page.tools', {})}>
      {(tools) => {
        const hardened = tools.filter((row) => row.hardened);
        const others = tools.filter((row) => !row.hardened).sort((one, other) => +other.installed - +one.installed);
        return (
          <>
            <Panel title="Behind the gate" note="A sealed run never holds the credential's value.">
              {hardened.length === 0 ? (
                <Empty icon={Wrench} title="No tool is hardened" text="Start with `gh` and `git`, below." />
              ) : (
                <Table label="Hardened tools" columns={['Tool', 'Pin', 'Credential', 'Runs', '']}>
                  {hardened.map((row) => (
                    <Hardened key={row.tool} {...row} />
                  ))}
                </Table>
              )}
            </Panel>
            {others.length > 0 && (
              <Panel
                title="Not hardened"
                note="Hardening pins the program, moves its login into the vault and adds a shim."
              >
                <Table label="Other tools" columns={['Tool', 'Program', '']}>
                  {others.map((row) => (
                    <Other key={row.tool} {...row} />
                  ))}
                </Table>
              </Panel>
            )}
          </>
        );
      }}
    </Loaded>
  );
}
