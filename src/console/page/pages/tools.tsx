import type { ReactElement } from 'react';
export function Tools(): ReactElement {
  return <></>;
}
