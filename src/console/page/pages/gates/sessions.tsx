import { Timer } from 'lucide-react';
import type { ReactElement } from 'react';
import { contained } from '../../../../gate/describe';
import { call, useLive } from '../../link';
import { ActionButton } from '../../parts/actions';
import { Empty, Panel, Table } from '../../parts/basics';
import { launcherName, plural, Time } from '../../text';

const revoke = (id?: string) => async () =>
  `Revoked ${plural((await call('sessions.revoke', { id })).revoked, 'session')}.`;

export function Sessions(): ReactElement {
  const { grants } = useLive();
  return (
    <Panel
      title="Session grants"
      actions={grants.length > 1 && <ActionButton action={revoke()}>Revoke all</ActionButton>}
    >
      {grants.length === 0 ? (
        <Empty
          icon={Timer}
          title="No session is allowed"
          text="Choose Allow for session on a card, and the grant shows here until it ends."
        />
      ) : (
        <Table label="Session grants" columns={['Launcher', 'Covers', 'Until', '']}>
          {grants.map(({ id, launcher, pid, covers, expiresAt }) => (
            <tr key={id}>
              <th scope="row">
                <strong>{launcherName(launcher)}</strong> <span className="quiet">pid {pid}</span>
              </th>
              <td className="wide">{contained(covers)}</td>
              <td>
                <Time at={expiresAt} />
              </td>
              <td className="end">
                <ActionButton action={revoke(id)}>Revoke</ActionButton>
              </td>
            </tr>
          ))}
        </Table>
      )}
    </Panel>
  );
}
